// Package peers tests two organisations that each have a hub, and are partners in each other's fleet.
package peers

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/test/fleet"
)

const patience = 2 * time.Minute

// org is one organisation. Its Domain, and the fleet that the other gives it, have its name.
type org struct {
	name    string
	hub     *fleet.Cluster
	cluster *fleet.Member
	peer    *org
}

// world has alice on the sandbox's hub, with member-1 in the fleet with no name. bob has member-2 alone: his hub lives
// there, and has joined it as the fleet "home".
type world struct {
	*fleet.Fleet
	alice, bob *org
}

func newWorld(t *testing.T) *world {
	ctrllog.SetLogger(logr.Discard())
	f := fleet.New(t, fleet.Options{Members: 1, Unjoined: 1, Nodes: 2, PodStart: 200 * time.Millisecond})
	w := &world{
		Fleet: f,
		alice: &org{name: "alice", hub: f.Hub, cluster: f.Members[0]},
		bob:   &org{name: "bob", hub: &f.Members[1].Cluster, cluster: f.Members[1]},
	}
	w.alice.peer, w.bob.peer = w.bob, w.alice

	home := w.bob.cluster.Name
	w.MustSlipway(t, "", "install", "--external", "--context", home)
	w.serve(t, w.bob.hub, v1alpha1.SystemNamespace, v1alpha1.HubName, "hub")
	w.MustSlipway(t, "", "join", home, "--context", home, "--member-context", home, "--fleet", "home")
	for _, o := range w.both() {
		own := &v1alpha1.Domain{ObjectMeta: metav1.ObjectMeta{Name: o.name}}
		own.Spec.Members = &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelMember: o.cluster.Name}}
		must(t, admin(t, o.hub).Create(t.Context(), own))
		fleet.Eventually(t, patience, func() error {
			return admin(t, &o.cluster.Cluster).Get(t.Context(),
				client.ObjectKey{Namespace: o.name, Name: "default"}, &corev1.ServiceAccount{})
		})
	}
	return w
}

func (w *world) both() []*org { return []*org{w.alice, w.bob} }

// serve runs one of Slipway's servers with the rights of its ServiceAccount, until the test ends.
func (w *world) serve(t *testing.T, home *fleet.Cluster, namespace, account string, args ...string) {
	token, err := home.Client.CoreV1().ServiceAccounts(namespace).
		CreateToken(t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	must(t, err)
	config, err := clientcmd.LoadFromFile(w.Kubeconfig())
	must(t, err)
	config.CurrentContext = home.Name
	config.AuthInfos[config.Contexts[home.Name].AuthInfo] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	file := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(*config, file))
	server := w.Background(t, "", append(args, "--kubeconfig", file)...)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("slipway %s in %s:\n%s", strings.Join(args, " "), home.Name, server.Stderr())
		}
	})
}

// onHub returns the arguments of a command for the organisation's own hub.
func (o *org) onHub(args ...string) []string {
	return append(args, "--context", o.hub.Name, "-n", o.name)
}

// asPartner returns those of a partner's command, for the other's fleet.
func (o *org) asPartner(args ...string) []string {
	return append([]string{"partner", "--context", o.cluster.Name, "--fleet", o.peer.name}, args...)
}

// release returns the organisation's Release "scoring", with one party here and one at its peer.
func (o *org) release(tag, here, there string) string {
	return fmt.Sprintf(`apiVersion: slipway.dev/v1alpha1
kind: Template
metadata: {name: scoring}
spec:
  image: registry.example/%[1]s:%[3]s
  configTemplates: {party: "{{.KUSCIA_DOMAIN_ID}}"}
  pods:
    - name: server
      ports: [{name: api, port: 8080, scope: Domain}]
      configMounts: [{name: party, mountPath: /etc/party}]
---
apiVersion: slipway.dev/v1alpha1
kind: Release
metadata: {name: scoring}
spec:
  components:
    - {name: %[4]s, domain: %[1]s, template: {name: scoring}, replicas: 2}
    - {name: %[5]s, domain: %[2]s, template: {name: scoring}}
`, o.name, o.peer.name, tag, here, there)
}

// initiated tells the pods of the organisation's Release, in both clusters.
func (o *org) initiated(pod fleet.Pod) bool { return strings.Contains(pod.Image, "/"+o.name+":") }

func admin(t *testing.T, cluster *fleet.Cluster) client.Client {
	c, err := kube.NewClient(cluster.Config, time.Minute)
	must(t, err)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
