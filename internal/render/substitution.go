package render

import (
	"encoding/base64"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/object"
)

// Substitution works on the strings of objects that are parsed already, so no member's label can add a field.
type Substitution struct {
	// Variables are those that the revision uses, sorted: "name", and "labels." with a key.
	Variables []string `json:"variables,omitempty"`
}

// variable also matches the escaped form, which has two dollar signs.
var variable = regexp.MustCompile(`\$?\$\{member\.(name|labels\.[-_./A-Za-z0-9]+)\}`)

const (
	// mention starts every variable.
	mention = "${member."
	// noLabel stands in a variant's name for a label that the member lacks.
	noLabel = "!"
	// sampleValue is substituted while a spec is checked, when there is no member. It is valid in a name and in a quantity.
	sampleValue = "1"
)

// findVariables returns the substitution for a revision's objects, renderings and patches.
func (r *Revision) findVariables(errs *object.Errors) *Substitution {
	found := map[string]bool{}
	collect := func(text string) string {
		for _, match := range variable.FindAllStringSubmatch(text, -1) {
			if !strings.HasPrefix(match[0], "$$") {
				found[match[1]] = true
			}
		}
		return text
	}
	for _, o := range slices.Concat(r.Objects, r.Charts.ownObjects()) {
		editStrings(o, collect)
		if variable.MatchString(o.GetName() + o.GetNamespace()) {
			errs.AddObject(object.CanonicalID(o), "a name and a namespace are the same in every member, and take no ${member...}")
		}
	}
	for _, override := range r.Overrides {
		for _, p := range override.Patches {
			docs, _ := documents(p.Patch) // checkOverrides reports this.
			editValues(docs, func(text string) string {
				// It may be meant for a Secret's data.
				editEncoded(text, collect)
				return collect(text)
			})
		}
	}
	return &Substitution{Variables: slices.Sorted(maps.Keys(found))}
}

// suffix ends a variant's name with the member's value for each variable. The receiver may be nil.
func (s *Substitution) suffix(m Member) string {
	if s == nil || len(s.Variables) == 0 {
		return ""
	}
	values := make([]string, len(s.Variables))
	for i, name := range s.Variables {
		value, has := m.Name, true
		if key, isLabel := strings.CutPrefix(name, "labels."); isLabel {
			value, has = m.Labels[key]
		}
		values[i] = noLabel
		if has {
			values[i] = url.QueryEscape(value)
		}
	}
	return "~" + strings.Join(values, ",")
}

// parse is the inverse of suffix. A label that the member lacks is nil.
func (s *Substitution) parse(suffix string) map[string]*string {
	values := map[string]*string{}
	for i, escaped := range strings.Split(suffix, ",") {
		value, err := url.QueryUnescape(escaped)
		if s != nil && i < len(s.Variables) && escaped != noLabel && err == nil {
			values[s.Variables[i]] = &value
		}
	}
	return values
}

// substitute puts the view's values into objects. A party's are another Domain's, and stay as they are.
func (r *Revision) substitute(objects []*unstructured.Unstructured, errs *object.Errors) {
	if r.Substitution == nil {
		return
	}
	for _, o := range objects {
		if _, isParty := r.partyOf(o); isParty {
			continue
		}
		missing := map[string]bool{}
		editStrings(o, func(text string) string {
			return variable.ReplaceAllStringFunc(text, func(match string) string {
				name := variable.FindStringSubmatch(match)[1]
				switch {
				case strings.HasPrefix(match, "$$"):
					return match[1:]
				case r.values == nil:
					return sampleValue
				case r.values[name] == nil:
					missing[strings.TrimPrefix(name, "labels.")] = true
					return ""
				}
				return *r.values[name]
			})
		})
		for _, key := range slices.Sorted(maps.Keys(missing)) {
			errs.AddObject(object.CanonicalID(o), "uses ${member.labels.%[1]s}, and the member has no label %[1]s", key)
		}
	}
}

// editStrings changes the values of an object that mention a member, those of a Secret included. It leaves keys alone.
func editStrings(o *unstructured.Unstructured, edit func(string) string) {
	editValues(o.Object, func(text string) string {
		if strings.Contains(text, mention) {
			return edit(text)
		}
		return text
	})
	if object.KindOf(o) == object.KindSecret {
		editValues(o.Object["data"], func(text string) string { return editEncoded(text, edit) })
	}
}

// editValues changes every string in some maps and lists, in place.
func editValues(value any, edit func(string) string) any {
	switch v := value.(type) {
	case string:
		return edit(v)
	case []any:
		for i := range v {
			v[i] = editValues(v[i], edit)
		}
	case map[string]any:
		for key := range v {
			v[key] = editValues(v[key], edit)
		}
	}
	return value
}

// editEncoded changes a text in base64 that mentions a member, and returns any other as it is.
func editEncoded(text string, edit func(string) string) string {
	plain, err := base64.StdEncoding.DecodeString(text)
	if err != nil || !strings.Contains(string(plain), mention) {
		return text
	}
	return base64.StdEncoding.EncodeToString([]byte(edit(string(plain))))
}
