package member

import (
	"context"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent"
	"slipway.dev/slipway/internal/hub/store"
	"slipway.dev/slipway/internal/kube"
	"slipway.dev/slipway/internal/payload"
)

// PushAgents runs an agent for each push member. Each has its own workers, so a slow member delays no other.
type PushAgents struct {
	store     store.Store
	userAgent string
	log       logr.Logger
	running   sync.WaitGroup
	payloads  payload.Pool

	mu sync.RWMutex
	// byMember is nil once the term is over.
	byMember map[string]*pushAgent
}

type pushAgent struct {
	*agent.Agent
	// secret and version are the name and the resource version of its kubeconfig.
	secret, version string
	stop            context.CancelFunc
}

// uses reports whether the agent, which may be nil, runs for this fleet with this version of a Secret.
func (a *pushAgent) uses(fleet v1alpha1.Fleet, secret client.Object) bool {
	return a != nil && a.Fleet == fleet && a.secret == secret.GetName() && a.version == secret.GetResourceVersion()
}

// kubeconfigError is a fault in a push member's Secret.
type kubeconfigError struct{ error }

// NewPushAgents returns a set that runs no agent yet.
func NewPushAgents(s store.Store, userAgent string, log logr.Logger) *PushAgents {
	return &PushAgents{store: s, userAgent: userAgent, log: log, byMember: map[string]*pushAgent{}}
}

func (p *PushAgents) setUp(ctx context.Context, mgr manager.Manager) error {
	works, err := mgr.GetCache().GetInformer(ctx, &v1alpha1.Work{})
	if err != nil {
		return err
	}
	if _, err := works.AddEventHandler(kube.OnChange(p.notify)); err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(p.stopAllAfter))
}

// stopAllAfter holds up the end of the term until every agent has stopped.
func (p *PushAgents) stopAllAfter(term context.Context) error {
	<-term.Done()
	p.mu.Lock()
	for _, a := range p.byMember {
		a.stop()
	}
	p.byMember = nil
	p.mu.Unlock()
	p.running.Wait()
	return nil
}

func (p *PushAgents) get(member string) *pushAgent {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.byMember[member]
}

// ensure runs a push member's agent with its current kubeconfig. A kubeconfigError says what is wrong with that.
func (p *PushAgents) ensure(ctx context.Context, m *v1alpha1.Member) error {
	if m.Spec.Mode != v1alpha1.MemberPush {
		p.stop(m.Name)
		return nil
	}
	key := client.ObjectKey{Namespace: v1alpha1.SystemNamespace, Name: m.Spec.KubeconfigSecret.Name}
	cached := store.Metadata("Secret")
	if p.store.Cache.Get(ctx, key, cached) == nil && p.get(m.Name).uses(m.Spec.Fleet, cached) {
		return nil
	}
	secret := &corev1.Secret{}
	if err := p.store.Live.Get(ctx, key, secret); apierrors.IsNotFound(err) {
		p.stop(m.Name)
		return kubeconfigError{fmt.Errorf("there is no Secret %s", key)}
	} else if err != nil {
		return err
	}
	if p.get(m.Name).uses(m.Spec.Fleet, secret) {
		return nil
	}
	p.stop(m.Name)
	config, err := kube.PushConfig(m, secret)
	if err != nil {
		return kubeconfigError{fmt.Errorf("the Secret %s is refused: %w", key, err)}
	}
	config.UserAgent = p.userAgent
	p.start(ctx, m, secret, config)
	return nil
}

// start runs an agent that outlives the pass, whose context ends only with the term.
func (p *PushAgents) start(ctx context.Context, m *v1alpha1.Member, secret *corev1.Secret, config *rest.Config) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byMember == nil {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	a := &pushAgent{secret: secret.Name, version: secret.ResourceVersion, stop: stop}
	a.Agent = &agent.Agent{
		Member:  m.Name,
		Fleet:   m.Spec.Fleet,
		Cluster: config,
		Log:     p.log.WithValues("member", m.Name),
		Connect: func(context.Context) (agent.Hub, error) {
			return agent.Hub{Works: p.store.Cache, Client: p.store.Live, Payloads: &p.payloads}, nil
		},
	}
	p.byMember[m.Name] = a
	p.running.Go(func() { a.Run(ctx) })
}

func (p *PushAgents) stop(member string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if a := p.byMember[member]; a != nil {
		a.stop()
		delete(p.byMember, member)
	}
}

// notify passes a change of a Work on to its member's agent.
func (p *PushAgents) notify(work client.Object) {
	if a := p.get(store.MemberOf(work)); a != nil {
		a.Notify(work.GetName())
	}
}

// failure returns why a push member cannot be reached, if that is known.
func (p *PushAgents) failure(member string) error {
	if a := p.get(member); a != nil {
		return a.Err()
	}
	return nil
}

// usersOf returns the members whose agents run with a Secret.
func (p *PushAgents) usersOf(_ context.Context, secret client.Object) []reconcile.Request {
	if secret.GetNamespace() != v1alpha1.SystemNamespace || store.BlobOwner(secret) != "" {
		return nil
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	var requests []reconcile.Request
	for member, a := range p.byMember {
		if a.secret == secret.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: member}})
		}
	}
	return requests
}
