package render

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"slipway.dev/slipway/internal/object"
	"slipway.dev/slipway/internal/payload"
)

// Hosting says which parts of a Release a member gets. The zero value is all that is no party's.
type Hosting struct {
	// Foreign members get none of the initiator's manifests and other components.
	Foreign bool
	Parties []payload.Ref
}

// hostingSuffix ends a variant's name. Its lowest bit is Foreign, and the others are the revision's parties.
func (r *Revision) hostingSuffix(h Hosting) string {
	var set big.Int
	if h.Foreign {
		set.SetBit(&set, 0, 1)
	}
	for i, p := range r.Parties {
		if slices.Contains(h.Parties, p.Ref) {
			set.SetBit(&set, i+1, 1)
		}
	}
	if set.Sign() == 0 {
		return ""
	}
	return "_" + set.Text(variantBase)
}

// Hosting returns what the members of a variant get.
func (r *Revision) Hosting(variant string) (Hosting, error) {
	_, suffix, found := strings.Cut(bitsOf(variant), "_")
	if !found {
		return Hosting{}, nil
	}
	set, ok := new(big.Int).SetString(suffix, variantBase)
	if !ok || set.Sign() <= 0 || set.BitLen() > len(r.Parties)+1 {
		return Hosting{}, fmt.Errorf("revision %s has no variant %q", r.ID, variant)
	}
	h := Hosting{Foreign: set.Bit(0) == 1}
	for i, p := range r.Parties {
		if set.Bit(i+1) == 1 {
			h.Parties = append(h.Parties, p.Ref)
		}
	}
	return h, nil
}

// OnlyParties reports whether every object of the revision is a party's.
func (r *Revision) OnlyParties() bool {
	n := 0
	for _, p := range r.Parties {
		n += len(p.Objects)
	}
	return n > 0 && n == len(r.Objects)
}

// partyOf returns the party that an object was generated for.
func (r *Revision) partyOf(o *unstructured.Unstructured) (payload.Ref, bool) {
	for _, p := range r.Parties {
		if p.Ref.Namespace == o.GetNamespace() && slices.Contains(p.Objects, object.CanonicalID(o).Path()) {
			return p.Ref, true
		}
	}
	return payload.Ref{}, false
}

// domainOf returns the Domain of a party's object, or "" if that is the initiator.
func (r *Revision) domainOf(o *unstructured.Unstructured) string {
	if ref, ok := r.partyOf(o); ok && ref.Namespace != r.ReleaseNamespace {
		return ref.Namespace
	}
	return ""
}

// hosted drops the objects that a member does not get.
func (r *Revision) hosted(objects []*unstructured.Unstructured, h Hosting) []*unstructured.Unstructured {
	return slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool {
		if ref, ok := r.partyOf(o); ok {
			return !slices.Contains(h.Parties, ref)
		}
		return h.Foreign
	})
}
