package mark

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
)

// Holder is a Release of one fleet, as marks name it. In the fleet with no name it is the name of the Release's Work,
// <namespace>.<name>, and in another <fleet>_<namespace>.<name>.
//
// No namespace has an underscore. So an agent from before there were fleets takes a named fleet's objects for those of a
// Release that it does not serve, and neither prunes nor adopts them.
type Holder string

const (
	fleetSeparator = "_"

	// owner starts the key of the annotation that names an object's Holder, so that it is known even without its labels.
	owner = "slipway.dev/owner"
	// dropped starts the value that stands in Applied on an object that its Release no longer has.
	dropped = "dropped"
)

// HolderFor returns the Holder for a Work. A namespace that no longer fits in a label is cut, and ends in a hash.
func HolderFor(fleet v1alpha1.Fleet, work string) Holder {
	if fleet == "" {
		return Holder(work)
	}
	namespace, name, _ := strings.Cut(work, ".")
	namespace = string(fleet) + fleetSeparator + namespace
	if len(namespace) > validation.LabelValueMaxLength {
		const room = validation.LabelValueMaxLength - payload.ShortDigestLength - len(fleetSeparator)
		namespace = namespace[:room] + fleetSeparator + payload.ShortDigest([]byte(namespace))
	}
	return Holder(v1alpha1.WorkName(namespace, name))
}

// HolderOf returns the Holder that an object's labels give it to, or "".
func HolderOf(obj metav1.Object) Holder {
	labels := obj.GetLabels()
	if labels[v1alpha1.LabelRelease] == "" {
		return ""
	}
	return Holder(v1alpha1.WorkName(labels[v1alpha1.LabelReleaseNamespace], labels[v1alpha1.LabelRelease]))
}

// Labels returns the labels that give an object to the Holder.
func (h Holder) Labels() map[string]string {
	namespace, name, _ := strings.Cut(string(h), ".")
	return map[string]string{v1alpha1.LabelRelease: name, v1alpha1.LabelReleaseNamespace: namespace}
}

// Fleet returns the Holder's fleet.
func (h Holder) Fleet() v1alpha1.Fleet {
	namespace, _, _ := strings.Cut(string(h), ".")
	if fleet, _, named := strings.Cut(namespace, fleetSeparator); named {
		return v1alpha1.Fleet(fleet)
	}
	return ""
}

// Work returns the name of the Holder's Work, unless its namespace was cut.
func (h Holder) Work() string { return strings.TrimPrefix(string(h), string(h.Fleet())+fleetSeparator) }

// Sign says on an object that the Holder has applied it.
func (h Holder) Sign(obj metav1.Object) { Set(obj, Owner(h.Fleet()), string(h)) }

// Signed reports whether an object says so.
func (h Holder) Signed(obj metav1.Object) bool {
	return obj.GetAnnotations()[Owner(h.Fleet())] == string(h)
}

// Left reports whether the Holder has left an object behind, and may take it back without adopting it.
func (h Holder) Left(obj metav1.Object) bool { return obj.GetAnnotations()[LeftBy] == string(h) }

// Owner returns the key of the annotation that Sign sets. Each fleet has its own, since the key is still in an object's
// managedFields when admission has taken off all of its marks.
func Owner(fleet v1alpha1.Fleet) string { return fleet.Qualify(owner) }

// FleetOfOwner is the inverse of Owner. It reports false for any other key.
func FleetOfOwner(key string) (v1alpha1.Fleet, bool) {
	if fleet, named := strings.CutPrefix(key, owner+"."); named {
		return v1alpha1.Fleet(fleet), true
	}
	return "", key == owner
}

// Dropped returns what stands in Applied on an object that its Release no longer has, and keeps only because it is in
// use. Another Release of the same fleet may adopt it.
func Dropped(fleet v1alpha1.Fleet) string { return fleet.Qualify(dropped) }
