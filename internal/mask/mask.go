// Package mask hides secret values in text that may quote them.
package mask

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Hidden stands in for a value.
const Hidden = "(hidden)"

// Shortest is the length of the shortest value that is hidden. Hiding "on" or "3" wherever it occurs would leave no
// message readable.
const Shortest = 4

// New returns a replacer that hides some values, also where they are quoted, escaped, in base64, or spread over indented lines.
func New(values []string) *strings.Replacer {
	marks := make(map[string]string, len(values))
	for _, value := range values {
		marks[value] = Hidden
	}
	return WithMarks(marks)
}

// WithMarks is New with a text of its own for each value.
func WithMarks(marks map[string]string) *strings.Replacer {
	forms := map[string]string{}
	for _, value := range slices.Sorted(maps.Keys(marks)) {
		if len(value) < Shortest {
			continue
		}
		for _, form := range formsOf(value) {
			// A line of one value may be the whole of another, which keeps its own mark.
			forms[form] = cmp.Or(marks[form], marks[value])
		}
	}
	// The longest comes first, so that a value which starts with another is hidden whole.
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(forms), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b))
	}) {
		pairs = append(pairs, form, forms[form])
	}
	return strings.NewReplacer(pairs...)
}

func formsOf(value string) []string {
	quoted := strconv.Quote(value)
	inJSON, _ := json.Marshal(value)
	forms := []string{
		value, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]), strings.ReplaceAll(value, "'", "''"),
		url.QueryEscape(value), base64.StdEncoding.EncodeToString([]byte(value)),
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= Shortest {
			forms = append(forms, line)
		}
	}
	return forms
}
