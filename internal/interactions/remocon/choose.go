package remocon

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"hri_bridge/internal/diag"
	"hri_bridge/internal/interactions"
)

// Printable keeps text from a bridge from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Choose finds the one offer with a display name, in any case, or a hash.
func Choose(offers []interactions.Offer, name string) (interactions.Offer, error) {
	var found []interactions.Offer
	var known, choices []string
	for _, offer := range offers {
		known = append(known, Printable(offer.DisplayName))
		if strings.EqualFold(offer.DisplayName, name) || strconv.Itoa(int(offer.Hash)) == name {
			found, choices = append(found, offer), append(choices, fmt.Sprintf("%d for %s", offer.Hash, Printable(offer.Role)))
		}
	}
	switch len(found) {
	case 0:
		return interactions.Offer{}, fmt.Errorf("there is no interaction %q%s", name, diag.Suggest(name, known))
	case 1:
		return found[0], nil
	}
	return interactions.Offer{}, fmt.Errorf("several are named %q; give --role, or a hash: %s", name, strings.Join(choices, ", "))
}

// List prints offers as a table, by role.
func List(out io.Writer, offers []interactions.Offer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROLE\tNAME\tKIND\tHASH\tSTARTS")
	for _, role := range interactions.Roles(offers) {
		for _, offer := range offers {
			if offer.Role != role {
				continue
			}
			starts := strings.TrimSpace(offer.URL + offer.CommandLine())
			if offer.IsPaired() {
				starts = strings.TrimSpace(starts + " (with " + offer.PairedWith() + ")")
			}
			if !offer.Available {
				starts = "unavailable: " + offer.Reason
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", Printable(role), Printable(offer.DisplayName), Printable(string(offer.Kind)), offer.Hash, Printable(starts))
		}
	}
	return table.Flush()
}
