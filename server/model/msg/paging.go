package msg

import (
	"regexp"
	"slices"
)

// OnwardOption is the option that takes the first item of a read's reply to the next page, or "".
func OnwardOption(read Command) string {
	switch read[0] {
	case "FTIMELINE", "FPOSTS", "FREPLIES", "FQUOTES", "FMENTIONS", "FNOTIFICATIONS":
		return "BEFORE"
	case "FFOLLOWING", "FFOLLOWERS", "FMUTED", "FBLOCKED", "FREACTORS", "FREACTED", "FRANK", "FREQUESTS", "FACTORS", "FTHREAD", "FTOP":
		return "CURSOR"
	}
	return ""
}

// WithoutCursor is the read of the first page.
func WithoutCursor(read Command) Command {
	if n := len(read) - 2; n > 0 && slices.Contains([]string{"BEFORE", "AFTER", "CURSOR"}, read[n]) {
		return read[:n]
	}
	return read
}

// NextPage returns the read that follows read, or nil if got is its last page.
func NextPage(read Command, got Reply) Command {
	if read[0] == "FSCAN" && got.At(0).Kind == String && got.At(0).Text != "0" {
		return Command{"FSCAN", got.At(0).Text}.With(read[2:]...)
	}
	if OnwardOption(read) == "" || got.At(0).Kind != String {
		return nil
	}
	return WithoutCursor(read).With(OnwardOption(read), got.At(0).Text)
}

var cursorForm = regexp.MustCompile(`^[A-Za-z0-9._~-]{1,64}$`)

// IsCursor reports whether r has the form that a cursor must have.
func (r Reply) IsCursor() bool { return r.Kind == String && cursorForm.MatchString(r.Text) }
