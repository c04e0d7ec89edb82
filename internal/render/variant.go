package render

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"slipway.dev/slipway/internal/object"
)

// A variant's name is a bit set of overrides, then "_" and a bit set for its Hosting, both written in this base. After
// those come "+" and the number of its rendering, and "~" and the values that are substituted. Each part may be absent.
const variantBase = 36

func bitsOf(variant string) string {
	if i := strings.IndexAny(variant, "+~"); i >= 0 {
		return variant[:i]
	}
	return variant
}

// Member is what rendering knows of a member.
type Member struct {
	Name   string
	Labels map[string]string
	Hosting
}

// Variant names the set of overrides that match a member, and what it hosts. Members with the same variant run the
// same objects. It is empty for a member of the initiator's that matches none and hosts no party.
func (r *Revision) Variant(m Member) string {
	var set big.Int
	for i, o := range r.Overrides {
		if len(o.Patches) > 0 && r.selectors[i].Matches(labels.Set(m.Labels)) {
			set.SetBit(&set, i, 1)
		}
	}
	name := r.hostingSuffix(m.Hosting)
	if set.Sign() != 0 {
		name = set.Text(variantBase) + name
	}
	if m.Foreign {
		return name
	}
	return name + r.renderingSuffix(m) + r.Substitution.suffix(m)
}

// viewOf returns the revision with the objects of a variant's rendering, and with its values to substitute.
func (r *Revision) viewOf(variant string) (*Revision, error) {
	rest, values, substitutes := strings.Cut(variant, "~")
	view := new(*r)
	if _, number, found := strings.Cut(rest, "+"); found {
		i, err := strconv.Atoi(number)
		if err != nil || r.Charts == nil || i < 0 || i >= len(r.Charts.Renderings) {
			return nil, ErrNotRendered
		}
		view = r.withRendering(&r.Charts.Renderings[i])
	}
	if substitutes {
		view.values = r.Substitution.parse(values)
	}
	return view, nil
}

// overridesOf is the inverse of Variant.
func (r *Revision) overridesOf(variant string) ([]int, error) {
	digits, _, _ := strings.Cut(bitsOf(variant), "_")
	if digits == "" {
		return nil, nil
	}
	set, ok := new(big.Int).SetString(digits, variantBase)
	if !ok || set.Sign() <= 0 || set.BitLen() > len(r.Overrides) {
		return nil, fmt.Errorf("revision %s has no variant %q", r.ID, variant)
	}
	var active []int
	for i := range set.BitLen() {
		if set.Bit(i) == 1 {
			active = append(active, i)
		}
	}
	return active, nil
}

// compileSelectors prepares a revision for Variant. An override without a selector matches every member.
func (r *Revision) compileSelectors() error {
	r.selectors = make([]labels.Selector, len(r.Overrides))
	for i, o := range r.Overrides {
		selector, err := metav1.LabelSelectorAsSelector(cmp.Or(o.Selector, &metav1.LabelSelector{}))
		if err != nil {
			return &object.Error{Field: overridePath(i) + ".selector", Err: err}
		}
		r.selectors[i] = selector
	}
	return nil
}
