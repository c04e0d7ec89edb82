package peers

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/test/fleet"
)

type peers struct {
	*world
	pods *fleet.PodWatch
}

func TestTwoHubsRunAReleaseOfOneNameInEachOthersCluster(t *testing.T) {
	p := peers{world: newWorld(t)}
	p.pods = p.WatchPods(t, "", v1alpha1.LabelRelease)
	p.inviteEachOther(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"a command for the wrong fleet names the right ones", p.namesFleets},
		{"each approves what the other sends", p.approve},
		{"neither gets the other's objects", p.collide},
		{"bob leaves her fleet", p.bobLeaves},
		{"alice removes her hub", p.aliceUninstalls},
		{"his fleet goes on in both clusters", p.bobUpdates},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func (p peers) inviteEachOther(t *testing.T) {
	for _, o := range p.both() {
		guest, member := o.peer, o.peer.name+"-1"
		invitation := p.Expect(t, 0, "", o.onHub("invite", member, "--owner", guest.name, "--initiator", o.name)).Stdout
		p.Expect(t, 0, invitation,
			guest.asPartner("accept", "-f", "-", "--allow", guest.name, "--require-approval", "--external"),
			"The namespace "+guest.name+" is shared with")
		p.serve(t, &guest.cluster.Cluster, v1alpha1.Fleet(o.name).Namespace(), v1alpha1.AgentName,
			"agent", "--member", member, "--fleet", o.name)
	}
}

func (p peers) namesFleets(t *testing.T) {
	const his = "the fleet alice (as the partner bob-1) and the fleet home (as the member member-2)"
	p.Expect(t, 1, "", []string{"partner", "review", "--context", "member-2"}, his)
	p.Expect(t, 1, "", p.bob.asPartner("leave", "--fleet", "alise"), his)
	p.Expect(t, 3, "", []string{"agent", "--member", "bob-1", "--context", "member-2"}, his)
	p.Expect(t, 2, "", p.bob.asPartner("review", "--fleet", "Alice"), `"--fleet"`, "lower-case")
	p.Expect(t, 2, "", []string{"leave", "bob-1", "--fleet", "alice"}, "--fleet needs --member-context")
}

// pending returns the one proposal that an organisation has not answered.
func (p peers) pending(t *testing.T, o *org) (id string) {
	t.Helper()
	fleet.Eventually(t, patience, func() error {
		var all struct {
			Items []struct{ ID, Namespace, State string }
		}
		must(t, json.Unmarshal([]byte(p.Expect(t, 0, "", o.asPartner("review", "-o", "json")).Stdout), &all))
		for _, item := range all.Items {
			if item.State == "Pending" && item.Namespace == o.peer.name {
				id = item.ID
				return nil
			}
		}
		return fmt.Errorf("the proposals are %v", all)
	})
	return id
}

func (p peers) approve(t *testing.T) {
	for _, o := range p.both() {
		p.Expect(t, 0, o.release("1", "guest", "host"), o.onHub("apply", "-f", "-"))
	}
	fromAlice, fromBob := p.pending(t, p.bob), p.pending(t, p.alice)
	p.expectUntouched(t, p.alice)
	p.Expect(t, 0, "", p.bob.asPartner("approve", fromAlice))
	p.pods.AwaitReady(patience, 3)
	p.expectUntouched(t, p.bob)
	p.Expect(t, 0, "", p.alice.asPartner("approve", fromBob))
	p.pods.AwaitReady(patience, 6)
	for _, o := range p.both() {
		p.Expect(t, 0, "", o.onHub("wait", "scoring"))
		must(t, p.running(o, "1"))
	}
}

// collide has bob name his party in her cluster as she has named her own.
func (p peers) collide(t *testing.T) {
	p.pods.Mark()
	before := p.objectsOf(t, p.alice)
	p.Expect(t, 0, p.bob.release("1", "guest", "intruder, workload: {name: guest}"), p.bob.onHub("apply", "-f", "-", "--adopt"))
	p.Expect(t, 0, "", p.alice.asPartner("approve", p.pending(t, p.alice)))
	fleet.Eventually(t, patience, func() error {
		status := p.Expect(t, 0, "", p.bob.onHub("status", "scoring", "-o", "json")).Stdout
		if !strings.Contains(status, "belongs to another fleet") {
			return fmt.Errorf("the status is %s", status)
		}
		return nil
	})
	p.Expect(t, 0, p.bob.release("1", "guest", "host"), p.bob.onHub("apply", "-f", "-", "--wait"))
	p.expectUntouched(t, p.alice)
	p.expectObjects(t, p.alice, before)
}

func (p peers) bobLeaves(t *testing.T) {
	p.pods.AwaitReady(patience, 6)
	p.pods.Mark()
	before := p.objectsOf(t, p.bob)
	p.Expect(t, 0, "", p.bob.asPartner("leave"))
	p.expectUntouched(t, p.alice)
	p.expectUntouched(t, p.bob)
	p.expectObjects(t, p.bob, before)
}

func (p peers) aliceUninstalls(t *testing.T) {
	before := p.objectsOf(t, p.bob)
	p.Expect(t, 0, "", []string{"uninstall"})
	p.Expect(t, 0, "", []string{"leave", "member-1", "--member-context", "member-1"})
	p.expectUntouched(t, p.bob)
	p.expectObjects(t, p.bob, before)
}

func (p peers) bobUpdates(t *testing.T) {
	p.Expect(t, 0, p.bob.release("2", "guest", "host"), p.bob.onHub("apply", "-f", "-"))
	p.Expect(t, 0, "", p.alice.asPartner("approve", p.pending(t, p.alice)))
	fleet.Eventually(t, patience, func() error { return p.running(p.bob, "2") })
	if h := p.pods.History().Where(p.bob.initiated); h.LowestReady() < 3 {
		t.Errorf("his Release has lost pods:\n%s", h.Transcript())
	}
	p.expectUntouched(t, p.alice)
}

// running returns an error unless an organisation's Release has just its three pods, ready and of one version.
func (p peers) running(o *org, tag string) error {
	h := p.pods.History().Where(o.initiated)
	current := h.Where(func(pod fleet.Pod) bool { return strings.HasSuffix(pod.Image, ":"+tag) })
	if len(h.Live()) != 3 || current.In(o.cluster.Name).Ready() != 2 || current.In(o.peer.cluster.Name).Ready() != 1 {
		return fmt.Errorf("%s does not run version %s in both clusters:\n%s", o.name, tag, h.Transcript())
	}
	return nil
}

func (p peers) expectUntouched(t *testing.T, o *org) {
	t.Helper()
	if h := p.pods.History().Where(o.initiated); len(h.Started())+len(h.Deleted()) > 0 {
		t.Errorf("the pods of %s have changed:\n%s", o.name, h.Transcript())
	}
}

// objectsOf returns the UID and the generation of what an organisation's Release has in both clusters.
func (p peers) objectsOf(t *testing.T, o *org) map[string]string {
	t.Helper()
	objects := map[string]string{}
	for _, m := range p.Members {
		for _, kind := range []schema.GroupVersionKind{
			{Group: "apps", Version: "v1", Kind: "Deployment"},
			{Group: "networking.k8s.io", Version: "v1", Kind: "NetworkPolicy"},
			{Version: "v1", Kind: "Service"},
			{Version: "v1", Kind: "Secret"},
		} {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(kind)
			must(t, admin(t, &m.Cluster).List(t.Context(), list))
			for _, item := range list.Items {
				initiated := strings.HasSuffix(item.Labels[v1alpha1.LabelReleaseNamespace], o.name)
				if initiated && !v1alpha1.IsReservedNamespace(item.Namespace) {
					objects[fmt.Sprint(m.Name, " ", kind.Kind, " ", item.Name)] = fmt.Sprint(item.UID, " ", item.Generation)
				}
			}
		}
	}
	if len(objects) < 8 {
		t.Fatalf("the Release of %s has only %v", o.name, objects)
	}
	return objects
}

func (p peers) expectObjects(t *testing.T, o *org, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, p.objectsOf(t, o)); diff != "" {
		t.Errorf("the objects of %s have changed (-before +after):\n%s", o.name, diff)
	}
}
