package convert

import (
	"fmt"
	"slices"
	"strings"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
)

// credential is a text that seems to hold one, and its place in an object.
type credential struct{ path, text string }

// credentialsIn goes by names only where users choose them: Kubernetes' own, such as key and secret, hold none.
func credentialsIn(fields map[string]any) (found []credential) {
	walk(fields, func(e entry) bool {
		text, isText := e.value.(string)
		if list, ok := e.value.([]any); ok {
			text = commandLine(list)
		}
		var name string
		switch {
		case !isText:
		case e.key == "value":
			name = object.String(e.siblings, "name")
		case strings.HasSuffix(strings.ToLower(e.parent), "annotations"), e.parent == "volumeAttributes", e.parent == "options":
			name = e.key
		}
		if spellsOutCredential(text) || name != "" && holdsCredential(name, withoutReferences(text)) {
			found = append(found, credential{e.path, text})
		}
		return true
	})
	return found
}

// commandLine joins the strings in a list.
func commandLine(list []any) string {
	var line []string
	for _, item := range list {
		if word, ok := item.(string); ok {
			line = append(line, word)
		}
	}
	return strings.Join(line, " ")
}

// adviseOnCredentials names each credential in a Release or a Template, which more people may read than a Secret. The
// place is in the input, unless the import has put the text together.
func (c *conversion) adviseOnCredentials(converted []manifest.Object) {
	places := map[string][]string{}
	for _, o := range converted {
		for _, written := range credentialsIn(o.Object) {
			places[written.text] = append(places[written.text], place(o, written.path))
		}
	}
	for _, o := range c.Objects {
		if o.GetObjectKind().GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
			continue
		}
		fields, _ := object.Convert[map[string]any](o) // Slipway's kinds always encode.
		id := idOf(o)
		for _, copied := range credentialsIn(fields) {
			for _, at := range unlessEmpty(places[copied.text], []string{"the output's " + copied.path}) {
				c.advise("%s: seems to hold a credential, which all who may read the %s %s will see: %s",
					at, id.Kind, id.Name, remedy(copied.path))
			}
		}
	}
}

// remedy says where the credential at a path of a Release or a Template belongs.
func remedy(path string) string {
	const private = "put it in the Secret " + v1alpha1.PrivateValuesSecret + " in each party's namespace, "
	steps := strings.Split(listIndex.ReplaceAllString(path, ""), ".")
	switch {
	case path == "spec.input":
		return private + "and have a config template read it as {{.NAME}}"
	case strings.HasPrefix(path, "spec.configTemplates."):
		return private + "and write {{.NAME}} in its place"
	case slices.Contains(steps, "env"):
		return "put it in a Secret in the member, and use valueFrom"
	case slices.Contains(steps, "command"), slices.Contains(steps, "args"):
		return "refer to a variable that reads it from a Secret"
	}
	return "take it out, unless they may know it"
}

// place starts a note on a field of the input.
func place(o manifest.Object, field string) string {
	return fmt.Sprintf("%s: %s: %s", o.Position, o, field)
}
