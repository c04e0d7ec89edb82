// Package manifest turns bytes into Kubernetes objects, with a file and a line for every error.
// It opens no file, and talks to no cluster or network: package source finds the bytes.
package manifest

import (
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
)

// Position is a place in the input. Line counts from 1, and is 0 where there are no lines.
type Position struct {
	File string
	Line int
}

// String gives file:line, or the file alone where there is no line.
func (p Position) String() string {
	if p.Line == 0 {
		return printable(p.File)
	}
	return printable(p.File) + ":" + strconv.Itoa(p.Line)
}

// Object is one of the user's objects, and where it was written.
type Object struct {
	*unstructured.Unstructured
	Position Position
	// Status is the JSON of the status that cleaning removed, if there was one.
	Status string
}

// String names the object as messages do: "Deployment shop/web".
func (o Object) String() string { return briefName(o.ID()) }

// ID returns the object's identity.
func (o Object) ID() object.ID { return object.IDOf(o.Unstructured) }

// Template is a Template document among the input, and where it begins.
type Template struct {
	*v1alpha1.Template
	Position Position
}

// DroppedAnnotation is an annotation under slipway.dev/ that no manifest may carry.
type DroppedAnnotation struct {
	Object   object.ID
	Position Position
	Key      string
	// FromMember says that the object was saved from a member, where Slipway writes such annotations itself.
	FromMember bool
}

// Set is everything that one command line names.
type Set struct {
	// Objects are in the order of the input, and include the Release's inline manifests.
	Objects []Object
	// Release is the Release document among the input, if any, less its inline manifests.
	Release *v1alpha1.Release
	// ReleaseAt is where Release begins.
	ReleaseAt Position
	// Templates are the Template documents among the input.
	Templates []Template
	// Skipped lists what a directory held that was not read: hidden entries, and files of other types.
	Skipped []string
	// Dropped lists the annotations under slipway.dev/ that were taken off the Objects, up to MaxObjects of them.
	Dropped []DroppedAnnotation

	releaseNode *yaml.Node
}

// Locate returns the line of a field of the Release, such as spec.rollout.steps[1].replicas, or of its
// nearest ancestor that the document has. A list item may be given by name: spec.components[web].
func (s *Set) Locate(fieldPath string) Position {
	if s.releaseNode == nil {
		return s.ReleaseAt
	}
	path := strings.FieldsFunc(fieldPath, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) })
	return Document{File: s.ReleaseAt.File, node: s.releaseNode}.At(path...)
}

// Unstructured returns the objects without their positions. It does not copy them.
func Unstructured(objects []Object) []*unstructured.Unstructured {
	plain := make([]*unstructured.Unstructured, len(objects))
	for i, o := range objects {
		plain[i] = o.Unstructured
	}
	return plain
}

// briefName names an object whose ID comes from the input, and so may be of any length.
func briefName(id object.ID) string {
	return object.ID{Kind: brief(id.Kind), Namespace: brief(id.Namespace), Name: brief(id.Name)}.String()
}

// brief cuts a name or key from the input to a length that a message can carry.
func brief(s string) string {
	const longest = 253
	if len(s) > longest {
		return strings.ToValidUTF8(s[:longest], "") + "..."
	}
	return s
}

// printable escapes what a terminal would act on.
func printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
