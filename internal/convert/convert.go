// Package convert turns other tools' objects into Slipway's kinds, and says what it could not carry over. It talks to
// no cluster.
package convert

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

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

func converters() []converter { return []converter{fromKuscia, fromRollouts, fromMilvus} }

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
	converted := slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return slices.Contains(rest, o) })
	for _, o := range objects {
		if group := o.GroupVersionKind().Group; group == "apps" || group == "batch" || slices.Contains(converted, o) {
			c.adviseOnReferences(o)
		}
	}
	c.adviseOnCredentials(converted)
	c.adviseOnApplying()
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

// adviseOnApplying says which command takes which part of the output.
func (c *conversion) adviseOnApplying() {
	count := map[string]int{}
	var forMembers []string
	for _, o := range c.Objects {
		if gvk := o.GetObjectKind().GroupVersionKind(); gvk.Group == v1alpha1.GroupVersion.Group {
			count[gvk.Kind]++
		} else {
			forMembers = append(forMembers, gvk.Kind)
		}
	}
	if slices.Sort(forMembers); len(forMembers) > 0 {
		c.advise("the output is for `slipway apply` only: `kubectl apply` would leave the objects beside the Release (%s) "+
			"on the hub, and no member would get them", strings.Join(slices.Compact(forMembers), ", "))
	}
	if count["Release"] > 1 {
		c.advise("the output has %d Releases, and `slipway apply` takes one: import them one by one", count["Release"])
	}
	if count["Domain"] > 0 {
		c.advise("`slipway apply` takes no Domain: take those out, and give them to the hub's operator, for `kubectl apply`")
	}
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

func index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

var notInName = regexp.MustCompile(`[^a-z0-9]+`)
