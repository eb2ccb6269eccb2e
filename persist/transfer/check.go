package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"feedline/persist/datafile"
)

const (
	// A file is taken for the wrong kind if most rows are bad, or more than
	// fewBadRows that are also more than one in rowsPerBadRow.
	fewBadRows, rowsPerBadRow = 10, 10
	// previewRows is how many rows a dry run shows.
	previewRows = 10
)

// reader is one of datafile's.
type reader[Row any] func(io.Reader, datafile.Options, func(Row) error) error

// findings is what one reading of a file found.
type findings struct {
	good, bad      int
	skipped        map[string]int // by reason
	notes, preview []string
	faults         []error // the first bad rows
}

func survey[Row fmt.Stringer](file *input, format datafile.Options, read reader[Row]) (*findings, error) {
	f := &findings{skipped: map[string]int{}}
	format.Note = func(note string) { f.notes = append(f.notes, note) }
	format.Skip = func(reason string) { f.skipped[reason]++ }
	format.BadRow = func(err error) {
		if f.bad++; f.bad <= maxNamedRows {
			f.faults = append(f.faults, err)
		}
	}
	return f, read(file.fromStart(), format, func(row Row) error {
		if f.good++; f.good <= previewRows {
			f.preview = append(f.preview, row.String())
		}
		return nil
	})
}

// importRows reads the whole file and, only if it is sound, has load read it again into the server.
func importRows[Row fmt.Stringer](ctx context.Context, j *Job, path string, read reader[Row], load func(rows func(visit func(Row) error) error) (string, error)) (string, error) {
	file, err := openInput(ctx, path)
	if err != nil {
		return nothingStored, err
	}
	defer file.close()
	size := file.size
	if size != unknownSize && j.DryRun == nil {
		size *= 2 // it is read twice
	}
	j.progress = newProgress(size)
	defer j.progress.clear()
	file.progress = j.progress

	format := j.Format
	found, err := survey(file, format, read)
	if dates, shown := errors.AsType[datafile.DateOrderError](err); shown {
		j.warn("dates are read as " + dates.Order + ", since some can be read in no other way")
		format.DateOrder = dates.Order
		found, err = survey(file, format, read)
	}
	wrongKind := found.bad > found.good || found.bad > fewBadRows && found.bad*rowsPerBadRow > found.bad+found.good
	if err == nil && wrongKind && !j.AllowBadRows {
		err = fmt.Errorf("%s of %s are bad, so this may be another kind of file; to import the rest all the same, pass --allow-bad-rows",
			count(found.bad), counted(found.bad+found.good, "row"))
	}
	if err == nil && found.good == 0 && format.Where != nil {
		err = errors.New("no row matches --where; check the column's name and its value")
	}
	j.report(found, err)
	if err != nil {
		return nothingStored, err
	} else if j.DryRun != nil {
		return "would import " + counted(found.good, "row") + "; " + nothingStored, j.outcome(nil)
	}
	summary, err := load(func(visit func(Row) error) error {
		bad := 0
		format.BadRow = func(error) { bad++ }
		if err := read(file.fromStart(), format, visit); err != nil || bad == found.bad {
			return err
		}
		return errors.New("the file changed after it was checked")
	})
	return summary, j.outcome(err)
}

const nothingStored = "nothing was stored"

// report tells what a check found. Of a file that is refused, a few bad rows say enough.
func (j *Job) report(f *findings, refusal error) {
	for _, note := range f.notes {
		j.warn(note)
	}
	if j.DryRun != nil {
		for _, row := range f.preview {
			fmt.Fprintln(j.DryRun, row)
		}
	}
	if refusal != nil {
		f.faults, f.skipped = f.faults[:min(len(f.faults), fewBadRows)], nil
	}
	for _, fault := range f.faults {
		j.warn(fault.Error())
	}
	for _, reason := range slices.Sorted(maps.Keys(f.skipped)) {
		j.warn(fmt.Sprintf("skipped %s as %s", counted(f.skipped[reason], "row"), reason))
	}
	j.badRows = f.bad
}
