// Package lookup is the form in which a chart's `lookup` is answered, and in which a member sends that to the hub.
package lookup

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/crypto/nacl/box"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
)

// maxSealed leaves room in a Work, which holds it in base64.
const maxSealed = 1000 << 10

// Answer is what a member has found for a LookupOrder.
type Answer struct {
	// Objects is parallel to the order's. Each is JSON, or nil if there is no such object.
	Objects [][]byte `json:"objects"`
	// HelmRelease is Helm's record of the release, as its Secret holds it.
	HelmRelease []byte `json:"helmRelease,omitempty"`
}

// Among returns the JSON of the first object that a query names, or of the list of all that it matches, or nil.
func Among(objects []*unstructured.Unstructured, q v1alpha1.ObjectQuery) []byte {
	kind := schema.FromAPIVersionAndKind(q.APIVersion, q.Kind).GroupKind()
	list, listed := &unstructured.UnstructuredList{}, map[string]bool{}
	list.SetAPIVersion(q.APIVersion)
	list.SetKind(q.Kind + "List")
	for _, o := range objects {
		inNamespace := o.GetNamespace() == q.Namespace || o.GetNamespace() == "" || q.Namespace+q.Name == ""
		switch key := o.GetNamespace() + "/" + o.GetName(); {
		case o.GroupVersionKind().GroupKind() != kind || !inNamespace || listed[key]:
		case q.Name == "":
			list.Items, listed[key] = append(list.Items, *o), true
		case o.GetName() == q.Name:
			data, _ := o.MarshalJSON()
			return data
		}
	}
	if len(list.Items) == 0 {
		return nil
	}
	data, _ := list.MarshalJSON()
	return data
}

// Key is the hub's for one question. It is never stored, so the answer in a Work's status shows nobody a Secret.
type Key struct{ public, private *[32]byte }

// NewKey returns a new Key.
func NewKey() (Key, error) {
	public, private, err := box.GenerateKey(rand.Reader)
	return Key{public, private}, err
}

// Public is what goes into the order.
func (k Key) Public() []byte { return k.public[:] }

// Seal returns an answer as only the holder of a key can read it.
func (a Answer) Seal(public []byte) ([]byte, error) {
	if len(public) != len([32]byte{}) {
		return nil, errors.New("the order has no key")
	}
	data, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	zipped := payload.Compress(data)
	if len(zipped) > maxSealed {
		return nil, fmt.Errorf("what the chart looks up takes more than the limit of %d KiB compressed", maxSealed>>10)
	}
	return box.SealAnonymous(nil, zipped, (*[32]byte)(public), rand.Reader)
}

// Open is the inverse of Seal, for the answer to an order.
func (k Key) Open(sealed []byte, order v1alpha1.LookupOrder) (a Answer, err error) {
	zipped, ok := box.OpenAnonymous(nil, sealed, k.public, k.private)
	if !ok {
		return a, errors.New("its answer cannot be opened")
	}
	data, err := payload.Decompress(zipped)
	if err != nil || json.Unmarshal(data, &a) != nil || len(a.Objects) != len(order.Objects) {
		return Answer{}, errors.New("its answer is malformed")
	}
	return a, nil
}
