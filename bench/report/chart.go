package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const chartWidth = 26 * vg.Centimeter

// Curves is a line chart.
type Curves struct {
	Name  string `json:"name"` // ends the chart's file name
	X     string `json:"x"`
	Y     string `json:"y"`
	Lines []Line `json:"lines"`
}

// Line is one named curve.
type Line struct {
	Name   string      `json:"name"`
	Points plotter.XYs `json:"points"`
}

// Add extends the line by a point.
func (l *Line) Add(x, y float64) { l.Points = append(l.Points, plotter.XY{X: x, Y: y}) }

func (r *Report) saveCharts(stem string) error {
	for _, curves := range r.Curves {
		if err := curves.save(stem + "-" + curves.Name + ".svg"); err != nil {
			return err
		}
	}
	rows := slices.DeleteFunc(slices.Clone(r.Rows), func(row Row) bool { return row.Ratio() <= 0 })
	if len(rows) == 0 {
		return nil
	}
	slices.Reverse(rows) // the axis runs upwards
	chart, err := ratioChart(rows)
	if err != nil {
		return err
	}
	chart.Title.Text = "Feedline: " + r.Scenario
	return chart.Save(chartWidth, vg.Length(len(rows)+4)*0.7*vg.Centimeter, stem+".svg")
}

// ratioChart draws a bar from 1x to each ratio. The scale is logarithmic, so
// that half and double look alike and 50x does not flatten 1.4x.
func ratioChart(rows []Row) (*plot.Plot, error) {
	var lengths plotter.Values
	var names []string
	var targets plotter.XYs
	for i, row := range rows {
		if bound := row.Target.AtLeast + row.Target.AtMost; bound > 0 {
			targets = append(targets, plotter.XY{X: math.Log2(bound), Y: float64(i)})
		}
		lengths = append(lengths, math.Log2(row.Ratio()))
		names = append(names, fmt.Sprintf("%s (%s): %sx", row.Name, row.Unit, number(row.Ratio())))
	}
	bars, err := plotter.NewBarChart(lengths, 0.45*vg.Centimeter)
	if err != nil {
		return nil, err
	}
	bars.Horizontal, bars.Color, bars.LineStyle.Width = true, color.RGBA{R: 0x5b, G: 0x9b, B: 0xd5, A: 0xff}, 0
	marks := &plotter.Scatter{XYs: targets, GlyphStyle: draw.GlyphStyle{Color: color.Black, Radius: 3, Shape: draw.PyramidGlyph{}}}
	chart := plot.New()
	chart.Add(bars, marks)
	chart.NominalY(names...)
	chart.X.Min, chart.X.Max = math.Floor(chart.X.Min), math.Floor(chart.X.Max+1)
	chart.X.Label.Text = "Ratio to the base (less is better for time and memory); triangles mark targets"
	chart.X.Tick.Marker = plot.TickerFunc(powersOfTwo)
	return chart, nil
}

func powersOfTwo(low, high float64) (ticks []plot.Tick) {
	for power := math.Ceil(low); power <= high; power++ {
		ticks = append(ticks, plot.Tick{Value: power, Label: number(math.Exp2(power)) + "x"})
	}
	return ticks
}

func (c Curves) save(path string) error {
	chart := plot.New()
	chart.X.Label.Text, chart.Y.Label.Text, chart.Y.Min = c.X, c.Y, 0
	for i, line := range c.Lines {
		drawn, err := plotter.NewLine(line.Points)
		if err != nil {
			return err
		}
		drawn.Color, drawn.Width = plotutil.Color(i), 1.5
		chart.Add(drawn)
		chart.Legend.Add(line.Name, drawn)
	}
	return chart.Save(chartWidth, chartWidth/2, path)
}
