// Package partner is what a partner keeps in its own cluster, out of the hub's reach: its policy, its verdicts, and
// the payloads that it has been asked about.
package partner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// The policy and the verdicts are ConfigMaps in a fleet's TermsNamespace. Their keys are a stored format.
const (
	policyName         = "policy"
	keyMember          = "member"
	keyNamespaces      = "namespaces"
	keyRequireApproval = "requireApproval"
	keyFrozen          = "frozen"

	verdictPrefix = "verdict-"
	keyApproved   = "approved"
	keyReason     = "reason"
)

// Policy is a partner's terms.
type Policy struct {
	// Fleet is the one that they are for.
	Fleet v1alpha1.Fleet
	// Member is the name that the cluster has on the hub.
	Member string
	// Namespaces are the only ones that the agent has rights in.
	Namespaces      []string
	RequireApproval bool
	Frozen          bool
}

// ReadPolicy returns NotFound in a cluster that is no partner of this fleet. It fails safe: a flag with any value but
// "false" is on.
func ReadPolicy(ctx context.Context, c client.Reader, fleet v1alpha1.Fleet) (Policy, error) {
	var stored corev1.ConfigMap
	err := c.Get(ctx, client.ObjectKey{Namespace: fleet.TermsNamespace(), Name: policyName}, &stored)
	if err != nil {
		return Policy{}, err
	}
	namespaces := strings.FieldsFunc(stored.Data[keyNamespaces], func(r rune) bool {
		return r == ',' || r == ' ' || r == '\n'
	})
	slices.Sort(namespaces)
	policy := Policy{
		Fleet: fleet, Member: stored.Data[keyMember], Namespaces: slices.Compact(namespaces),
		RequireApproval: stored.Data[keyRequireApproval] != "false", Frozen: stored.Data[keyFrozen] != "false",
	}
	if len(namespaces) == 0 {
		return policy, fmt.Errorf("the ConfigMap %s/%s %w", stored.Namespace, stored.Name, ErrNoNamespace)
	}
	return policy, nil
}

// HasPolicy reports whether a cluster is a partner of this fleet.
func HasPolicy(ctx context.Context, c client.Reader, fleet v1alpha1.Fleet) (bool, error) {
	_, err := ReadPolicy(ctx, c, fleet)
	if err == nil || errors.Is(err, ErrNoNamespace) {
		return true, nil
	}
	return false, client.IgnoreNotFound(err)
}

// ErrNoNamespace comes with a policy that could be read, and that no agent can work under.
var ErrNoNamespace = errors.New("allows no namespace")

// Object returns the ConfigMap that stores the policy.
func (p Policy) Object() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Fleet.TermsNamespace(), Name: policyName},
		Data: map[string]string{
			keyMember: p.Member, keyNamespaces: strings.Join(p.Namespaces, ","),
			keyRequireApproval: fmt.Sprint(p.RequireApproval), keyFrozen: fmt.Sprint(p.Frozen),
		},
	}
}

// Verdict is a partner's answer to one payload, whose name is the digest of its content and its Release.
type Verdict struct {
	Fleet    v1alpha1.Fleet
	Payload  string
	Approved bool
	Reason   string
}

// ReadVerdict returns nil if there is none.
func ReadVerdict(ctx context.Context, c client.Reader, fleet v1alpha1.Fleet, payload string) (*Verdict, error) {
	var stored corev1.ConfigMap
	err := c.Get(ctx, client.ObjectKey{Namespace: fleet.TermsNamespace(), Name: verdictPrefix + payload}, &stored)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &Verdict{
		Fleet: fleet, Payload: payload, Approved: stored.Data[keyApproved] == "true", Reason: stored.Data[keyReason],
	}, nil
}

// Object returns the ConfigMap that stores the verdict.
func (v Verdict) Object() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: v.Fleet.TermsNamespace(), Name: verdictPrefix + v.Payload},
		Data:       map[string]string{keyApproved: fmt.Sprint(v.Approved), keyReason: v.Reason},
	}
}
