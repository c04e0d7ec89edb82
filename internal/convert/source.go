package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"slipway.dev/slipway/internal/manifest"
)

// source is one object that is being converted.
type source struct {
	manifest.Object
	c *conversion
}

// lose records a field that is not carried over.
func (s source) lose(field, format string, args ...any) {
	loss := Loss{Object: s.Object, Field: field, Why: fmt.Sprintf(format, args...)}
	if !slices.Contains(s.c.Losses, loss) {
		s.c.Losses = append(s.c.Losses, loss)
	}
}

// refuse records a problem that fails the conversion.
func (s source) refuse(field, format string, args ...any) {
	s.c.problems = append(s.c.problems, manifest.Error{
		Position: s.Position,
		Message:  fmt.Sprintf("%s: %s: %s", s.Object, field, fmt.Sprintf(format, args...)),
	})
}

// expectVersion lists an object whose version is none of those that its converter was written for.
func (s source) expectVersion(known ...string) {
	if !slices.Contains(known, s.GroupVersionKind().Version) {
		s.lose("apiVersion", "this version is not known, and is read as %s", known[0])
	}
}

// reason says why the fields at or beneath a part of a path, written without indexes, are not carried over.
type reason struct{ part, why string }

var listIndex = regexp.MustCompile(`\[\d+\]`)

func explain(field string, reasons []reason) string {
	path := "." + listIndex.ReplaceAllString(field, "") + "."
	for _, r := range reasons {
		if strings.Contains(path, "."+r.part+".") {
			return r.why
		}
	}
	return "has no counterpart"
}

// decode returns an object's spec, and lists as lost every field that Spec does not have. So a converter declares only
// the fields that it carries over or explains, and a newer version of its source loses nothing silently.
func decode[Spec any](s source, reasons ...reason) (spec Spec, ok bool) {
	var typed struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        struct {
			Name        string            `json:"name"`
			Namespace   string            `json:"namespace"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec Spec `json:"spec"`
	}
	data, err := json.Marshal(s.Object.Object)
	var unknown []error
	if err == nil {
		unknown, err = strictjson.UnmarshalStrict(data, &typed, strictjson.DisallowUnknownFields)
	}
	if err != nil {
		// The decoder's error has no indexes, and for a quantity no field at all.
		if wrong := manifest.CheckTypes(s.Object, reflect.TypeOf(typed)); len(wrong) > 0 {
			s.c.problems = append(s.c.problems, wrong...)
		} else {
			s.refuse("spec", "%v", err)
		}
		return spec, false
	}
	for _, problem := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](problem); ok {
			s.lose(field.FieldPath(), "%s", explain(field.FieldPath(), reasons))
		}
	}
	const decoderLimit = 100
	if len(unknown) >= decoderLimit {
		s.lose("", "may have more fields with no counterpart: remove these %d to see them", decoderLimit)
	}
	return typed.Spec, true
}

// meta carries over a name, and the labels and annotations that do not have the old tool's prefix. Handled keys are
// left out without a loss, since the caller converts them.
func (s source) meta(prefix string, handled ...string) metav1.ObjectMeta {
	return s.metaWithout(func(key string) bool { return strings.HasPrefix(key, prefix) }, handled...)
}

// metaWithout is meta for a tool that has several prefixes.
func (s source) metaWithout(isTools func(key string) bool, handled ...string) metav1.ObjectMeta {
	keep := func(field string, all map[string]string) map[string]string {
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if !isTools(key) {
				continue
			}
			delete(all, key)
			if !slices.Contains(handled, key) {
				s.lose(fmt.Sprintf("metadata.%s[%s]", field, key), "means nothing to Slipway")
			}
		}
		return all
	}
	return metav1.ObjectMeta{
		Name:        s.GetName(),
		Labels:      keep("labels", s.GetLabels()),
		Annotations: keep("annotations", s.GetAnnotations()),
	}
}
