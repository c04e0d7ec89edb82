package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"slipway.dev/slipway/api/v1alpha1"
)

// recode decodes a value into a Go type as the API machinery would.
func recode(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// decodeAs decodes an object that a typeChecker has passed.
func decodeAs[T any](report *Report, o Object) *T {
	typed := new(T)
	if err := recode(o.Object, typed); err != nil {
		report.Addf(o.Position, "%s cannot be decoded: %v", o, err)
	}
	return typed
}

// fieldPath is a place in a document, both to look up and to show.
type fieldPath struct {
	steps []string
	text  string
}

func (p fieldPath) field(name string) fieldPath {
	return fieldPath{append(slices.Clip(p.steps), name), strings.TrimPrefix(p.text+"."+brief(name), ".")}
}

func (p fieldPath) entry(key string) fieldPath {
	return fieldPath{append(slices.Clip(p.steps), key), p.text + "[" + brief(key) + "]"}
}

// typeChecker checks a document against a Go type, to name every unknown field and wrong type where a decoder
// would name the first. Bounds and enums are the API server's to check.
type typeChecker struct {
	report *Report
	doc    Document
	// prefix starts each message.
	prefix string
	// strict refuses unknown fields. A member may know fields of Kubernetes' kinds that these types do not.
	strict bool
}

func strictChecker(report *Report, o Object, d Document) typeChecker {
	return typeChecker{report: report, doc: d, prefix: o.String() + ": ", strict: true}
}

// CheckTypes returns an error, with its exact path, for each value of an object that does not fit a Go type.
func CheckTypes(o Object, t reflect.Type) Errors {
	c := typeChecker{report: &Report{}, doc: DocumentAt(o.Position).WithValue(o.Object), prefix: o.String() + ": "}
	c.checkDocument(t)
	return c.report.errs
}

// checkDocument records the errors in the order of their lines, and reports whether there were none.
func (c typeChecker) checkDocument(t reflect.Type) bool {
	before := c.report.Len()
	c.check(c.doc.Value, t, fieldPath{})
	c.report.sortByLine(before)
	return c.report.Len() == before
}

func (c typeChecker) check(value any, t reflect.Type, path fieldPath) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if value == nil || c.report.stopped {
		return
	}
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	custom := reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]())
	switch {
	case !custom && t.Kind() == reflect.Struct && isMap:
		c.checkFields(fields, t, path)
	case !custom && t.Kind() == reflect.Map && isMap:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			c.check(fields[key], t.Elem(), path.entry(key))
		}
	case !custom && t.Kind() == reflect.Slice && isList:
		for i, item := range items {
			entry := path.entry(strconv.Itoa(i))
			if item == nil && !c.report.stopped {
				c.report.Addf(c.doc.At(entry.steps...), "%s%s is empty; fill it in or remove it", c.prefix, entry.text)
			}
			c.check(item, t.Elem(), entry)
		}
	case recode(value, reflect.New(t).Interface()) != nil:
		c.report.Addf(c.doc.At(path.steps...), "%s%s must be %s", c.prefix, path.text, expectation(t, value))
	}
}

func (c typeChecker) checkFields(fields map[string]any, t reflect.Type, path fieldPath) {
	known := JSONFields(t)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if c.report.stopped {
			return
		}
		fieldType, ok := known[key]
		here := path.field(key)
		switch {
		case !ok && !c.strict:
		case !ok:
			c.report.Addf(c.doc.At(here.steps...), "unknown field %s; %s", here.text, suggest(key, known))
		case fields[key] == nil && fieldType == reflect.TypeFor[*v1alpha1.ApprovalGate]():
			// A bare `approval:` reads as a wish for a gate and decodes as none.
			if node, _ := c.doc.find(here.steps...); node != nil && node.Value == "" {
				c.report.Addf(c.doc.At(here.steps...),
					"%s has no value; write `%s: {}` to wait for an approval, or remove it", here.text, key)
			}
		default:
			c.check(fields[key], fieldType, here)
		}
	}
}

// CheckFieldNames reports whether all of a document's keys are fields of a struct, in their exact case. It records an
// error for each that is not.
func CheckFieldNames(report *Report, d Document, t reflect.Type) bool {
	before, known := report.Len(), JSONFields(t)
	for _, key := range slices.Sorted(maps.Keys(d.Fields())) {
		if known[key] == nil && !report.stopped {
			report.Addf(d.At(key), "unknown field %s; %s", brief(key), suggest(key, known))
		}
	}
	return report.Len() == before
}

// JSONFields returns a struct's fields by their JSON names, with those of inlined structs.
func JSONFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			maps.Copy(fields, JSONFields(f.Type))
		case name != "" && name != "-":
			fields[name] = f.Type
		}
	}
	return fields
}

// suggest names the field that was probably meant: a near spelling, the same name one level down, or all of them.
func suggest(key string, known map[string]reflect.Type) string {
	names := slices.Sorted(maps.Keys(known))
	if name, near := nearest(key, names); near {
		return fmt.Sprintf("did you mean %q?", name)
	}
	for _, name := range names {
		t := known[name]
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if name != "status" && t.Kind() == reflect.Struct && JSONFields(t)[key] != nil {
			return fmt.Sprintf("did you mean %q?", name+"."+key)
		}
	}
	if len(names) == 0 {
		return "no fields go here"
	}
	return "the fields here are " + strings.Join(names, ", ")
}

func expectation(t reflect.Type, found any) string {
	switch t {
	case reflect.TypeFor[metav1.Duration]():
		return "a duration in h, m, s or ms, such as 30s or 1h30m"
	case reflect.TypeFor[intstr.IntOrString]():
		return "a whole number or text, such as 3 or 25%"
	case reflect.TypeFor[resource.Quantity]():
		return "a quantity, such as 500m or 2Gi"
	case reflect.TypeFor[[]byte]():
		return "base64"
	case reflect.TypeFor[metav1.Time]():
		return "a time such as 2026-01-02T15:04:05Z"
	case reflect.TypeFor[metav1.MicroTime]():
		return "a time with microseconds, such as 2026-01-02T15:04:05.000000Z"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string, not " + describe(found) + "; quote it"
	case reflect.Bool:
		return "true or false, not " + describe(found)
	case reflect.Slice:
		return "a list, not " + describe(found)
	case reflect.Map, reflect.Struct:
		return "a map, not " + describe(found)
	}
	if describe(found) == "a number" {
		return fmt.Sprintf("a whole number that fits %d bits", t.Size()*8)
	}
	return "a number, not " + describe(found)
}
