package agent

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/oauth2"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/agent/watch"
	"slipway.dev/slipway/internal/kube"
)

const retryRenewal = time.Minute

// NewPull returns the agent that runs inside a member and dials out. It reads its credential for the hub from a
// Secret in the member, and keeps that renewed.
func NewPull(member string, fleet v1alpha1.Fleet, cluster *rest.Config, log logr.Logger) *Agent {
	a := &Agent{Member: member, Fleet: fleet, Cluster: cluster, Log: log}
	a.Connect = func(ctx context.Context) (Hub, error) { return dial(ctx, a) }
	return a
}

// credential is the agent's kubeconfig for the hub.
type credential struct {
	member client.Client
	fleet  v1alpha1.Fleet
	secret corev1.Secret
	// token is nil unless the kubeconfig has one.
	token atomic.Pointer[string]
	clock clock.Clock
}

// Token gives each request the latest token.
func (c *credential) Token() (*oauth2.Token, error) {
	return &oauth2.Token{AccessToken: *c.token.Load()}, nil
}

func dial(ctx context.Context, a *Agent) (Hub, error) {
	member, err := kube.NewClient(a.Cluster, callTimeout)
	if err != nil {
		return Hub{}, err
	}
	c := &credential{member: member, fleet: a.Fleet, clock: a.clock()}
	config, err := c.read(ctx)
	if err != nil {
		return Hub{}, err
	}
	live, err := kube.NewClient(config, callTimeout)
	if err != nil {
		return Hub{}, err
	}
	health := watch.NewHealth()
	works, err := watchWorks(ctx, a, config, live, health)
	if err != nil {
		return Hub{}, c.explain(err)
	}
	go c.keepRenewed(ctx, live, v1alpha1.MemberNamespace(a.Member), a.Log)
	return Hub{Works: works, Client: live, health: health}, nil
}

// watchWorks returns a filled cache of the agent's Works, which tells it of each change.
func watchWorks(
	ctx context.Context, a *Agent, config *rest.Config, live client.Client, health watch.Health,
) (cache.Cache, error) {
	namespace := v1alpha1.MemberNamespace(a.Member)
	// List once first: an informer would retry forever, and never return the error.
	if err := live.List(ctx, &v1alpha1.WorkList{}, client.InNamespace(namespace), client.Limit(1)); err != nil {
		return nil, err
	}
	works, err := cache.New(config, cache.Options{
		Scheme: live.Scheme(), Mapper: live.RESTMapper(), DefaultWatchErrorHandler: health.Failed,
		DefaultNamespaces: map[string]cache.Config{namespace: {}},
		DefaultTransform:  cache.TransformStripManagedFields(),
	})
	if err != nil {
		return nil, err
	}
	informer, err := works.GetInformer(ctx, &v1alpha1.Work{})
	if err != nil {
		return nil, err
	}
	notify := kube.OnChange(func(work client.Object) { a.Notify(work.GetName()) })
	if _, err := informer.AddEventHandler(notify); err != nil {
		return nil, err
	}
	go func() { _ = works.Start(ctx) }() // It fails only when started twice.
	wait, cancel := context.WithTimeout(ctx, watch.SyncTimeout)
	defer cancel()
	if !toolscache.WaitForCacheSync(wait.Done(), informer.HasSynced) {
		return nil, errors.New("the Works could not be listed in time")
	}
	return works, nil
}

// read returns the config for the hub. Clients made from it follow the token as it is renewed.
func (c *credential) read(ctx context.Context) (*rest.Config, error) {
	key := client.ObjectKey{Namespace: c.fleet.Namespace(), Name: v1alpha1.AgentHubSecret}
	if err := c.member.Get(ctx, key, &c.secret); err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	config, err := kube.InlineConfig(c.secret.Data[v1alpha1.KubeconfigKey])
	if err != nil {
		return nil, fmt.Errorf("Secret %s: %w", key, err)
	}
	if token := config.BearerToken; token != "" {
		c.token.Store(&token)
		config.BearerToken = ""
		config.Wrap(transport.TokenSourceWrapTransport(c))
	}
	return config, nil
}

// explain says so if a call to the hub has failed because the token has expired.
func (c *credential) explain(err error) error {
	token := c.token.Load()
	if token == nil || !apierrors.IsUnauthorized(err) {
		return err
	}
	if life, expires := kube.LifeOf(*token); expires && life.Expires.Before(c.clock.Now()) {
		return fmt.Errorf("the credential expired at %s; run `slipway join` again, or accept a new invitation: %w",
			life.Expires.Format(time.RFC3339), err)
	}
	return err
}

// keepRenewed replaces the token each time half of its life has passed, however short the hub has made that.
func (c *credential) keepRenewed(ctx context.Context, hub client.Client, namespace string, log logr.Logger) {
	for floor := time.Duration(0); c.token.Load() != nil; floor = retryRenewal {
		life, expires := kube.LifeOf(*c.token.Load())
		if !expires {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-c.clock.After(max(life.Issued.Add(life.Length()/2).Sub(c.clock.Now()), floor)):
		}
		if err := c.renew(ctx, hub, namespace); err != nil && ctx.Err() == nil {
			log.Error(err, "Renewing the credential for the hub")
		}
	}
}

func (c *credential) renew(ctx context.Context, hub client.Client, namespace string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: v1alpha1.AgentName}}
	request := &authenticationv1.TokenRequest{}
	request.Spec.ExpirationSeconds = new(int64(kube.TokenLifetime.Seconds()))
	if err := hub.SubResource("token").Create(ctx, account, request); err != nil {
		return err
	}
	if err := c.member.Get(ctx, client.ObjectKeyFromObject(&c.secret), &c.secret); err != nil {
		return err
	}
	config, err := clientcmd.Load(c.secret.Data[v1alpha1.KubeconfigKey])
	if err != nil {
		return errors.New("the stored kubeconfig cannot be read")
	}
	for _, user := range config.AuthInfos {
		// Leave a token that someone has replaced meanwhile: the next connection is to use it.
		if user.Token == *c.token.Load() {
			user.Token = request.Status.Token
		}
	}
	renewed, err := clientcmd.Write(*config)
	if err != nil {
		return err
	}
	c.secret.Data[v1alpha1.KubeconfigKey] = renewed
	if err := c.member.Update(ctx, &c.secret); err != nil {
		return err
	}
	c.token.Store(&request.Status.Token)
	return nil
}
