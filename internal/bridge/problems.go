package bridge

import "hri_bridge/internal/diag"

// report logs the warnings in some files, and returns their errors.
func (b *Bridge) report(problems diag.List) error {
	for _, warning := range problems.Only(diag.Warning).Sorted() {
		b.Log.Warn(warning.Position.String() + ": " + warning.Message)
	}
	return problems.Sorted().Err()
}
