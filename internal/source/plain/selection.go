package plain

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/source"
)

// AnnotationByHand is on a Job from `kubectl create job --from`, which its CronJob owns and has not made. It is the only
// annotation that Matches reads.
const AnnotationByHand = "cronjob.kubernetes.io/instantiate"

// Selection decides which objects a Release takes.
type Selection struct {
	selector labels.Selector
	kinds    []schema.GroupKind
	// inputs are the Secrets and ConfigMaps that hold some Release's manifests, values or credentials.
	inputs []v1alpha1.ObservedSource
}

// Select returns the Selection of an entry. releases are all in its namespace.
func Select(from v1alpha1.ObjectsSource, releases []v1alpha1.Release) (Selection, error) {
	selector, err := metav1.LabelSelectorAsSelector(&from.Selector)
	if err != nil {
		return Selection{selector: labels.Nothing()}, source.Invalidf("selector: %v", err)
	}
	s := Selection{selector: selector, kinds: Kinds(from.Kinds)}
	for i, name := range from.Kinds {
		if !slices.Contains(s.kinds, schema.ParseGroupKind(name)) {
			return Selection{selector: labels.Nothing()}, source.Invalidf("kinds[%d]: a %s belongs on the hub", i, name)
		}
	}
	for i := range releases {
		r := &releases[i]
		s.inputs = append(s.inputs, source.Inputs(r)...)
		for _, other := range r.Spec.Manifests.From {
			s.inputs = append(s.inputs, source.Identify(other))
		}
		for _, name := range source.CredentialsOf(r) {
			s.inputs = append(s.inputs, v1alpha1.ObservedSource{Kind: v1alpha1.SourceSecret, Name: name})
		}
	}
	return s, nil
}

// Matches reports whether an object is to be taken, as far as its metadata tells. Takes has the last word.
func (s Selection) Matches(o *metav1.PartialObjectMetadata) bool {
	id := IDOf(o)
	// What a controller has made of an object that is taken, it makes again in each member.
	owner := metav1.GetControllerOfNoCopy(o)
	derived := owner != nil && slices.Contains(s.kinds, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()) &&
		o.Annotations[AnnotationByHand] != "manual"
	switch {
	case !s.selector.Matches(labels.Set(o.Labels)), !slices.Contains(s.kinds, id.GroupKind()), derived:
		return false
	case o.Labels[v1alpha1.LabelRelease] != "", id == object.ID{Group: rbacv1.GroupName, Kind: "RoleBinding", Name: RoleName}:
		return false
	case id.Group == "" && slices.Contains(s.inputs, v1alpha1.ObservedSource{Kind: id.Kind, Name: id.Name}):
		return false
	}
	inEveryCluster := []object.ID{{Kind: "ConfigMap", Name: "kube-root-ca.crt"}, {Kind: "ServiceAccount", Name: "default"}}
	if o.Namespace == corev1.NamespaceDefault {
		inEveryCluster = append(inEveryCluster, object.ID{Kind: "Service", Name: "kubernetes"})
	}
	return !s.isBroad() || !slices.Contains(inEveryCluster, id)
}

// Takes reports whether an object that Matches is taken. Only a label sends members a binding that gives people rights.
func (s Selection) Takes(m Manifest) bool { return !s.isBroad() || !m.bindsOutsiders }

// isBroad reports whether the selector picks objects that nobody has labelled for it.
func (s Selection) isBroad() bool { return s.selector.Matches(labels.Set{}) }

// Remark says what is odd about an object for the Release of this Selection, or returns "".
func (s Selection) Remark(o *metav1.PartialObjectMetadata, release string) string {
	switch holder := Holder(o); {
	case o.DeletionTimestamp != nil:
	case holder == release && !s.Matches(o):
		return fmt.Sprintf("%s is no longer selected, and stays in the Release until it is deleted", IDOf(o))
	case holder != release && holder != "" && s.Matches(o):
		return fmt.Sprintf("%s is left out: the Release %s has it", IDOf(o), holder)
	}
	return ""
}

// IDOf returns an object's identity, without its namespace.
func IDOf(o *metav1.PartialObjectMetadata) object.ID {
	kind := o.GroupVersionKind()
	return object.ID{Group: kind.Group, Kind: kind.Kind, Name: o.Name}
}
