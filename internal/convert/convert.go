// Package convert turns other tools' objects into Slipway's kinds, and says what it could not carry over. It talks to
// no cluster.
package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/manifest"
)

// Result is what an input becomes.
type Result struct {
	// Objects are in the order in which to apply them.
	Objects []runtime.Object
	// Losses are the fields that are not in Objects, in the order of the input.
	Losses []Loss
	// Advice is what is left for a person to do.
	Advice []string
}

// Loss is a field that was not carried over. It never holds the field's value.
type Loss struct {
	Object manifest.Object
	// Field is empty for a whole object.
	Field string
	Why   string
}

func (l Loss) String() string {
	return fmt.Sprintf("%s: %s: %s", l.Object.Position, strings.TrimSuffix(l.Object.String()+": "+l.Field, ": "), l.Why)
}

// converter takes the objects that it knows out of an input, and returns the rest.
type converter func(c *conversion, objects []manifest.Object) (rest []manifest.Object)

func converters() []converter { return []converter{fromKuscia, fromRollouts} }

// conversion is a Result under construction.
type conversion struct {
	Result
	// namespace is for objects whose source implies none. It may be empty.
	namespace string
	problems  manifest.Errors
	origins   []origin
	assumed   []runtime.Object
}

// Convert converts the objects that it knows, and passes the others on as they are. It refuses an input whose result
// a hub would refuse. The error is manifest.Errors, unless there is nothing to convert.
func Convert(objects []manifest.Object, namespace string) (Result, error) {
	c := &conversion{namespace: namespace}
	rest := objects
	for _, convert := range converters() {
		rest = convert(c, rest)
	}
	switch {
	case len(c.problems) > 0:
		return Result{}, c.problems
	case len(c.Objects) == 0:
		return Result{}, errors.New("the input has no kind that can be imported; `slipway import --help` lists them")
	}
	for _, o := range rest {
		c.Objects = append(c.Objects, o.Unstructured)
		c.advise("%s needs no conversion, and is passed on as it is", o)
	}
	c.verify(objects)
	if len(c.problems) > 0 {
		return Result{}, c.problems
	}
	slices.SortStableFunc(c.Losses, func(a, b Loss) int {
		return slices.Index(objects, a.Object) - slices.Index(objects, b.Object)
	})
	return c.Result, nil
}

func (c *conversion) advise(format string, args ...any) {
	if advice := fmt.Sprintf(format, args...); !slices.Contains(c.Advice, advice) {
		c.Advice = append(c.Advice, advice)
	}
}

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

// decode returns an object's spec, and lists as lost every field that Spec does not have. So a converter declares only
// the fields that it carries over or explains, and a newer version of its source loses nothing silently.
func decode[Spec any](s source) (spec Spec, ok bool) {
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
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		s.refuse(wrong.Field, "found %s, expected %s", wrong.Value, wrong.Type.Kind())
		return spec, false
	} else if err != nil {
		s.refuse("spec", "%v", err)
		return spec, false
	}
	for _, problem := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](problem); ok {
			s.lose(field.FieldPath(), "has no counterpart")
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
	keep := func(field string, all map[string]string) map[string]string {
		for _, key := range slices.Sorted(maps.Keys(all)) {
			if !strings.HasPrefix(key, prefix) {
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

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

func index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }
