package install_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/access"
	"slipway.dev/slipway/internal/control"
	"slipway.dev/slipway/internal/install"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/partner"
)

// The server is the hub and the member, so these tests run one at a time. No namespace ever finishes terminating, so
// each has fleets of its own.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	if refused, ok := errors.AsType[*control.RefusedError](err); !ok || !strings.Contains(refused.Reason, says) {
		t.Errorf("got %v, want a refusal that says %q", err, says)
	}
}

// bounded ends a write that waits for a terminating namespace.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func cluster() install.Cluster {
	return install.Cluster{Client: server.Client, Config: server.Config, Route: install.Route{Server: server.Config.Host}}
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func member(name string) *v1alpha1.Member {
	return &v1alpha1.Member{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func tryJoin(t *testing.T, hub install.Cluster, name string, fleet v1alpha1.Fleet) (install.Joined, error) {
	joined, err := install.Join(bounded(t), hub, cluster(),
		install.JoinOptions{Name: name, Fleet: fleet, Mode: v1alpha1.MemberPull, Image: "i"})
	if err == nil {
		t.Cleanup(func() {
			must(t, client.IgnoreNotFound(server.Client.Delete(context.Background(), member(name))))
			must(t, install.RemoveAgent(context.Background(), server.Client, fleet))
		})
	}
	return joined, err
}

func join(t *testing.T, name string, fleet v1alpha1.Fleet) error {
	_, err := tryJoin(t, cluster(), name, fleet)
	return err
}

// invite returns an invitation from a hub at an address of its own, which nothing dials.
func invite(t *testing.T, hub, name string) *install.Invitation {
	c := cluster()
	c.Server = "https://" + hub + ".invalid"
	invitation, err := install.Invite(t.Context(), c, install.InviteOptions{Name: name, Domain: "bob"})
	must(t, err)
	return invitation
}

func accept(t *testing.T, invitation *install.Invitation, fleet v1alpha1.Fleet) error {
	_, err := install.Accept(bounded(t), server.Client, invitation,
		install.AcceptOptions{Fleet: fleet, Namespaces: []string{"bob"}, Image: "i"})
	if err == nil {
		t.Cleanup(func() { must(t, install.RemoveAgent(context.Background(), server.Client, fleet)) })
	}
	return err
}

func TestNoTwoFleetsShareAnObject(t *testing.T) {
	owners := map[string]v1alpha1.Fleet{}
	for _, fleet := range []v1alpha1.Fleet{"", "a", "a-a", "system", "partner", "agent", "member-a", "terms-a"} {
		objects := append(install.AgentObjects(fleet, "m"), install.AgentDeployment(fleet, "m", "i"))
		objects = append(objects, install.PartnerObjects(partner.Policy{Fleet: fleet, Namespaces: []string{"a", "a-a"}})...)
		for _, object := range objects {
			kind, err := server.Client.GroupVersionKindFor(object)
			must(t, err)
			id := kind.Kind + " " + client.ObjectKeyFromObject(object).String()
			if owner, taken := owners[id]; taken && owner != fleet {
				t.Errorf("%q and %q both have the %s", owner, fleet, id)
			}
			owners[id] = fleet
		}
	}
}

func TestNoDomainCanHaveAFleetsNamespace(t *testing.T) {
	fleet := v1alpha1.Fleet("acme")
	for name, reserved := range map[string]bool{
		fleet.Namespace(): true, fleet.TermsNamespace(): true, "slipway-member-a": true, "slipway-fleets": false,
	} {
		err := server.Client.Create(t.Context(), &v1alpha1.Domain{ObjectMeta: metav1.ObjectMeta{Name: name}}, client.DryRunAll)
		if apierrors.IsInvalid(err) != reserved || v1alpha1.IsReservedNamespace(name) != reserved {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAFleetTakesNoNamespaceThatIsSomeoneElses(t *testing.T) {
	must(t, server.Client.Create(t.Context(), namespace("slipway-fleet-taken")))
	const says = "slipway-fleet-taken exists and is not this fleet's"
	expectRefusal(t, join(t, "eu-0", "taken"), says)
	expectRefusal(t, accept(t, invite(t, "a", "bob-0"), "taken"), says)
	_, err := install.Departure{Name: "eu-0", Fleet: new(v1alpha1.Fleet("taken"))}.Check(t.Context(), server.Client)
	expectRefusal(t, err, says)
}

func TestAMemberKeepsItsFleetAndAFleetItsHub(t *testing.T) {
	must(t, join(t, "eu-1", "one"))
	must(t, join(t, "eu-1", "one"))
	expectRefusal(t, join(t, "eu-1", ""), "member of the fleet one, not of the fleet with no name")
	expectRefusal(t, join(t, "eu-2", "two"), "already joined as eu-1")
	change := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"fleet": null}}`))
	if err := server.Client.Patch(t.Context(), member("eu-1"), change); !apierrors.IsInvalid(err) {
		t.Errorf("taking the Member's fleet away gives %v", err)
	}

	// So a join is left that has failed before the Member was written.
	must(t, server.Client.Delete(t.Context(), member("eu-1")))
	must(t, join(t, "eu-1", "one"))

	must(t, server.Client.Delete(t.Context(), member("eu-1")))
	another := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"slipway.dev/hub-cluster": "x"}}}`))
	must(t, server.Client.Patch(t.Context(), namespace("slipway-fleet-one"), another))
	expectRefusal(t, join(t, "eu-1", "one"), "under another hub")
}

func TestAJoinSaysWhichAgentOfTheFleetWithNoNameItReplaces(t *testing.T) {
	must(t, join(t, "eu-3", ""))
	if again, err := tryJoin(t, cluster(), "eu-3", ""); err != nil || again.Replaced != nil {
		t.Errorf("joining again gives %+v, %v", again.Replaced, err)
	}
	must(t, server.Client.Delete(t.Context(), member("eu-3")))
	if anew, err := tryJoin(t, cluster(), "eu-4", ""); err != nil || anew.Replaced == nil || anew.Replaced.Member != "eu-3" {
		t.Errorf("joining a hub that does not know it gives %+v, %v", anew.Replaced, err)
	}
}

// olderHub has a CRD without spec.fleet, and so drops it.
type olderHub struct{ client.Client }

func (h olderHub) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	if m, ok := obj.(*v1alpha1.Member); ok {
		m.Spec.Fleet = ""
	}
	return h.Client.Create(ctx, obj, opts...)
}

func TestAHubThatKnowsNoFleetsIsGivenNone(t *testing.T) {
	_, err := tryJoin(t, install.Cluster{Client: olderHub{server.Client}, Config: server.Config}, "eu-5", "early")
	expectRefusal(t, err, "too old")
	if err := server.Client.Get(t.Context(), client.ObjectKey{Name: "slipway-fleet-early"}, namespace("")); err == nil {
		t.Error("the fleet's namespace has been written")
	}
}

func TestEachInvitationHasAFleetOfItsOwn(t *testing.T) {
	alice, carol := invite(t, "alice", "bob-1"), invite(t, "carol", "bob-2")
	must(t, accept(t, alice, "alice"))
	expectRefusal(t, accept(t, alice, ""), "from the hub of the fleet alice (as the partner bob-1)")
	expectRefusal(t, accept(t, carol, "alice"), "already joined as bob-1")
	expectRefusal(t, join(t, "eu-6", "alice"), "slipway partner leave --fleet alice")
	carol.Member = alice.Member
	expectRefusal(t, accept(t, carol, "alice"), "under another hub")
	must(t, accept(t, carol, "carol"))
	must(t, accept(t, invite(t, "moved", "bob-1"), "alice"))
}

func TestALeaveRemovesOnlyTheFleetThatIsMeant(t *testing.T) {
	leave := func(fleet *v1alpha1.Fleet, m *v1alpha1.Member) (v1alpha1.Fleet, error) {
		return install.Departure{Name: "bob-3", Member: m, Fleet: fleet}.Check(t.Context(), server.Client)
	}
	invitation := invite(t, "dave", "bob-3")
	must(t, accept(t, invitation, "dave"))
	for _, wrong := range []*v1alpha1.Fleet{nil, new(v1alpha1.Fleet("dav"))} {
		_, err := leave(wrong, nil)
		expectRefusal(t, err, "but in the fleet dave (as the partner bob-3)")
	}
	invitation = invite(t, "erin", "bob-4")
	invitation.Member = "bob-3"
	must(t, accept(t, invitation, ""))
	_, err := leave(nil, nil)
	expectRefusal(t, err, "choose with --fleet")
	joined := &v1alpha1.Member{Spec: v1alpha1.MemberSpec{Fleet: "dave"}}
	_, err = leave(new(v1alpha1.Fleet("")), joined)
	expectRefusal(t, err, "member of the fleet dave, not of")

	fleet, err := leave(nil, joined)
	must(t, err)
	must(t, install.RemoveAgent(t.Context(), server.Client, fleet))
	all, err := install.ReadMemberships(t.Context(), server.Client)
	if want := "the fleet with no name (as the partner bob-3)"; err != nil || all.String() != want {
		t.Errorf("the cluster is in %s: %v", all, err)
	}
	var bindings rbacv1.RoleBindingList
	must(t, server.Client.List(t.Context(), &bindings, client.InNamespace("bob")))
	if len(bindings.Items) != 2 || strings.Contains(bindings.String(), "dave") {
		t.Errorf("the rights in bob are %s", &bindings)
	}
}

func TestALeaveRemovesTheRightsOfTheFleetsDomains(t *testing.T) {
	must(t, join(t, "eu-9", "gail"))
	rights := []client.Object{access.Role("gail"), access.Binding("gail", server.Namespace(t))}
	for _, o := range rights {
		must(t, server.Client.Create(t.Context(), o))
	}
	must(t, install.RemoveAgent(t.Context(), server.Client, "gail"))
	for _, o := range rights {
		if err := server.Client.Get(t.Context(), client.ObjectKeyFromObject(o), o); !apierrors.IsNotFound(err) {
			t.Errorf("the %T is left: %v", o, err)
		}
	}
}

func TestAnAgentRunsOnlyForItsOwnFleet(t *testing.T) {
	must(t, accept(t, invite(t, "fred", "bob-5"), "fred"))
	agent, err := kube.NewClient(server.ConfigFor(t, "slipway-fleet-fred", v1alpha1.AgentName), time.Minute)
	must(t, err)
	for _, c := range []client.Client{agent, server.Client} {
		must(t, install.CheckAgent(t.Context(), c, "fred"))
		expectRefusal(t, install.CheckAgent(t.Context(), c, ""), "the fleet fred")
	}
}
