package payload

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"slipway.dev/slipway/internal/object"
)

// Kinds of workload.
const (
	Deployment  = "Deployment"
	StatefulSet = "StatefulSet"
	DaemonSet   = "DaemonSet"
	Job         = "Job"
)

// CronJob is no workload, since a member applies it like any other object. A component may name one all the same.
const CronJob = "CronJob"

// IsWorkload reports whether Slipway runs an object as a component.
func IsWorkload(o *unstructured.Unstructured) bool {
	switch o.GetAPIVersion() + " " + o.GetKind() {
	case "apps/v1 Deployment", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "batch/v1 Job":
		return true
	}
	return false
}

// Ref names a workload. It, not the component's name, is a workload's identity, so renaming a component
// moves nothing.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// RefOf returns a workload's Ref.
func RefOf(o *unstructured.Unstructured) Ref {
	return Ref{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// ID returns the workload's identity among objects of any kind.
func (r Ref) ID() object.ID {
	group := "apps"
	if r.Kind == Job || r.Kind == CronJob {
		group = "batch"
	}
	return object.ID{Group: group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// Compare orders Refs by kind, namespace and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(
		cmp.Compare(r.Kind, other.Kind),
		cmp.Compare(r.Namespace, other.Namespace),
		cmp.Compare(r.Name, other.Name),
	)
}

// String is the form in which ledgers and orders name a workload.
func (r Ref) String() string { return r.Kind + "/" + r.Namespace + "/" + r.Name }

// ParseRef is the inverse of String.
func ParseRef(s string) (Ref, error) {
	parts := strings.Split(s, "/")
	if len(parts) != 3 {
		return Ref{}, fmt.Errorf("%q is not <kind>/<namespace>/<name>", s)
	}
	return Ref{Kind: parts[0], Namespace: parts[1], Name: parts[2]}, nil
}

// IsWorkloadKind reports whether a kind is a workload's, under any version of its API.
func IsWorkloadKind(kind schema.GroupKind) bool {
	switch kind.Kind {
	case Deployment, StatefulSet, DaemonSet, Job:
		return kind.Group == Ref{Kind: kind.Kind}.ID().Group
	}
	return false
}
