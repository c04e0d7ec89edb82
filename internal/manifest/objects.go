package manifest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// sink receives each valid, clean object, and the document that it was.
type sink func(Object, Document)

// ObjectCount returns the number of objects seen so far, valid or not.
func (dec *Decoder) ObjectCount() int { return dec.used.objects }

// stream emits the objects in a file's bytes.
func (dec *Decoder) stream(file string, data []byte, emit sink) {
	text, ok := dec.Text(file, data)
	if !ok {
		return
	}
	for d := range dec.Documents(file, text) {
		dec.flatten(d, emit)
	}
}

// flatten emits the objects that a document holds: itself, or the items of a list.
func (dec *Decoder) flatten(d Document, emit sink) {
	if dec.stopped {
		return
	}
	switch value := d.Value.(type) {
	case nil:
	case []any:
		for _, item := range d.Items() {
			dec.flatten(item, emit)
		}
	case map[string]any:
		if d.IsList() {
			dec.flattenList(d, emit)
		} else if len(value) > 0 {
			dec.emitObject(d, emit)
		}
	default:
		dec.Addf(d.At(), "not a manifest: found %s where an object with apiVersion and kind belongs", d.Describe())
	}
}

func (dec *Decoder) flattenList(d Document, emit sink) {
	list := d.Fields()
	kind := object.String(list, "kind")
	for _, key := range slices.Sorted(maps.Keys(list)) {
		if !dec.stopped && !slices.Contains([]string{"apiVersion", "kind", "metadata", "items"}, key) {
			dec.Addf(d.At(key), "%s has no field %q; its objects go under items", brief(kind), brief(key))
		}
	}
	if _, ok := list["items"].([]any); !ok && list["items"] != nil {
		dec.Addf(d.At("items"), "the items of a %s must be a list, not %s", brief(kind), describe(list["items"]))
	}
	for _, item := range d.Items("items") {
		// The items of a typed list, such as a ConfigMapList, may leave their type out.
		if fields := item.Fields(); fields != nil && kind != "List" {
			if fields["kind"] == nil {
				fields["kind"] = strings.TrimSuffix(kind, "List")
			}
			if fields["apiVersion"] == nil {
				fields["apiVersion"] = list["apiVersion"]
			}
		}
		dec.flatten(item, emit)
	}
}

func (dec *Decoder) emitObject(d Document, emit sink) {
	dec.used.objects++
	if dec.used.objects > MaxObjects {
		dec.Stopf(d.At(), "the input has more than the limit of %d objects", MaxObjects)
		return
	}
	o := Object{Unstructured: &unstructured.Unstructured{Object: d.Fields()}, Position: d.At()}
	if checkObject(&dec.Report, o, d) {
		d.status = o.Object["status"]
		if d.status != nil {
			status, _ := json.Marshal(d.status) // What cannot be encoded is no cluster's status.
			o.Status = string(status)
		}
		d.dropped = droppedAnnotations(o.Unstructured)
		d.labelled = object.String(o.Object, "metadata", "labels", v1alpha1.LabelRelease) != ""
		Clean(o.Unstructured)
		emit(o, d)
	}
}
