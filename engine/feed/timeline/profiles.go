package timeline

// CheckProfiles returns the error that Append would meet in the profile of some entry from one on.
func (p *Page) CheckProfiles(from int, enc Encoder) (err error) {
	if p.style.Profiles == nil || p.style.IDs {
		return nil
	}
	var scratch []byte
	checked := map[string]bool{}
	check := func(name []byte) {
		if err == nil && !checked[string(name)] {
			checked[string(name)] = true
			scratch, err = enc.AppendProfile(scratch[:0], p.style.Profiles, name)
		}
	}
	for _, entries := range [...][]Entry{p.Entries[from:], p.nested} {
		for i := range entries {
			if e := &entries[i]; e.Own != nil {
				check(e.Own.BareAuthor())
				check(e.Shown.BareAuthor())
			}
		}
	}
	return err
}
