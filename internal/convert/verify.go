package convert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/ledger"
	"slipway.dev/slipway/internal/manifest"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/release"
)

// origin says which place in the input a part of an output came from.
type origin struct {
	output runtime.Object
	// field is the part of the output, and from that of the source. Either is empty for the whole object.
	field  string
	source source
	from   string
}

// became records that a field of s, or all of it, became a field of an output, or all of it. A refusal of that output
// then names this place. A converter that records nothing gets the input's object of the same name.
func (s source) became(from string, output runtime.Object, field string) {
	s.c.origins = append(s.c.origins, origin{output: output, field: field, source: s, from: from})
}

// assume stands in for a workload or a Template that the input lacks, so that the rest can still be verified.
func (c *conversion) assume(o runtime.Object) { c.assumed = append(c.assumed, o) }

// verify refuses what `slipway apply` or a hub would refuse, wherever the members and Domains are.
func (c *conversion) verify(input []manifest.Object) {
	report := func(output runtime.Object, err error) {
		for _, problem := range object.Flatten(err) {
			c.problems = append(c.problems, c.locate(output, problem, input))
		}
	}
	seen := map[object.ID]bool{}
	for _, o := range c.Objects {
		report(o, checkAlone(o))
		id := idOf(o)
		if _, isManifest := o.(*unstructured.Unstructured); seen[id] && !isManifest {
			report(o, errors.New("an earlier object of the input has become one of this name"))
		}
		seen[id] = true
	}
	if len(c.problems) > 0 {
		return
	}
	for _, o := range c.Objects {
		if r, ok := o.(*v1alpha1.Release); ok {
			report(r, accept(r, slices.Concat(c.Objects, c.assumed)))
		}
	}
}

func idOf(output runtime.Object) object.ID {
	meta := output.(metav1.Object) // Every output has metadata.
	kind := output.GetObjectKind().GroupVersionKind().Kind
	return object.ID{Kind: kind, Namespace: meta.GetNamespace(), Name: meta.GetName()}
}

// checkAlone judges one object as the API server does. Of the CRDs' CEL rules, only those on names can be broken by
// an input.
func checkAlone(o runtime.Object) error {
	switch o := o.(type) {
	case *v1alpha1.Release:
		return errors.Join(checkMeta(o.ObjectMeta, 63), install.CheckSpec(o.Kind, &o.Spec))
	case *v1alpha1.Template:
		return errors.Join(checkMeta(o.ObjectMeta, 253), install.CheckSpec(o.Kind, &o.Spec))
	case *v1alpha1.Domain:
		return errors.Join(checkMeta(o.ObjectMeta, 63), install.CheckSpec(o.Kind, &o.Spec))
	}
	data, err := json.Marshal(o)
	if err != nil {
		return err
	}
	b := manifest.NewBuilder()
	b.Add("", data)
	_, err = b.Set()
	var faults []error
	each, _ := errors.AsType[manifest.Errors](err)
	for _, fault := range each {
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}

func checkMeta(meta metav1.ObjectMeta, longestName int) error {
	var faults object.Errors
	if len(meta.Name) > longestName {
		faults.AddField("metadata.name", "has more than %d characters", longestName)
	}
	for _, fault := range apivalidation.ValidateObjectMeta(&meta, meta.Namespace != "",
		apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		faults.AddField(fault.Field, "%s", fault.ErrorBody())
	}
	return faults.Err()
}

// accept submits a Release to the most willing fleet: one member, which every Domain may use.
func accept(r *v1alpha1.Release, outputs []runtime.Object) error {
	r = r.DeepCopy()
	r.Namespace = cmp.Or(r.Namespace, metav1.NamespaceDefault)
	domain := func(name string) *v1alpha1.Domain {
		return &v1alpha1.Domain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.DomainSpec{
			Access:     v1alpha1.AccessCluster,
			Members:    &metav1.LabelSelector{},
			Initiators: []v1alpha1.Initiator{{Domain: r.Namespace}},
		}}
	}
	in := release.Submission{
		Release:         r,
		Templates:       map[string]*v1alpha1.Template{},
		Domains:         release.Domains{Own: domain(r.Namespace), Others: map[string]*v1alpha1.Domain{}},
		Members:         []*release.Member{{Name: "any"}},
		AssumeProviders: true,
	}
	for _, party := range r.Parties() {
		in.Domains.Others[party.Domain] = domain(party.Domain)
	}
	for _, o := range outputs {
		switch o := o.DeepCopyObject().(type) {
		case *v1alpha1.Template:
			in.Templates[o.Name] = o
		case *unstructured.Unstructured:
			in.Objects = append(in.Objects, o)
		}
	}
	catalog := release.NewCatalog(v1alpha1.WorkName(r.Namespace, r.Name))
	_, err := release.Accept(release.State{Ledger: &ledger.Ledger{}}, catalog, in)
	return err
}

// locate gives a problem of an output the place in the input that is nearest to its cause.
func (c *conversion) locate(output runtime.Object, problem *object.Error, input []manifest.Object) manifest.Error {
	id := idOf(output)
	message := fmt.Sprintf("the %s %s would be refused: %v", id.Kind, id.Name, problem)
	named := func(o manifest.Object) bool { return o.GetName() == id.Name }
	nearest := origin{source: source{Object: input[max(slices.IndexFunc(input, named), 0)]}}
	found := false
	for _, o := range c.origins {
		within := o.field == "" || problem.Field == o.field || strings.HasPrefix(problem.Field, o.field+".")
		if o.output == output && within && (!found || len(o.field) > len(nearest.field)) {
			nearest, found = o, true
		}
	}
	for _, o := range input {
		atFault := o.GetKind() == problem.Object.Kind && o.GetName() == problem.Object.Name
		if atFault || runtime.Object(o.Unstructured) == output {
			nearest = origin{source: source{Object: o}}
		}
	}
	place := strings.TrimSuffix(nearest.source.String()+": "+nearest.from, ": ")
	return manifest.Error{Position: nearest.source.Position, Message: place + ": " + message}
}
