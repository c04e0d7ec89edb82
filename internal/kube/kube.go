// Package kube connects the hub and the agents to API servers.
package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/api/v1alpha1"
)

// NewScheme returns the built-in kinds and Slipway's.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
}

// NewClient returns an uncached client on which every call has a deadline. The API server's own fairness is its
// only rate limit.
func NewClient(config *rest.Config, timeout time.Duration) (client.Client, error) {
	scheme, err := NewScheme()
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = timeout, -1
	return client.New(config, client.Options{Scheme: scheme})
}

// Secrets returns a function that reads the Secrets of one namespace, as a blob's chunks are read.
func Secrets(c client.Reader, namespace string) func(ctx context.Context, name string) (*corev1.Secret, error) {
	return func(ctx context.Context, name string) (*corev1.Secret, error) {
		secret := &corev1.Secret{}
		return secret, c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret)
	}
}

// WorkMeta is the target for a patch of a Work whose answer nobody reads: only its metadata is sent back.
func WorkMeta(namespace, name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Work"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
	}
}

// InlineConfig reads a kubeconfig that came from a Secret. Whoever wrote it must not be able to make this process
// run a program or send its own files, so only inline credentials are taken.
func InlineConfig(data []byte) (*rest.Config, error) {
	config, err := clientcmd.Load(data)
	if err != nil || len(config.Clusters) == 0 {
		// The parser's error may quote a credential.
		return nil, fmt.Errorf("the key %q does not hold a kubeconfig", v1alpha1.KubeconfigKey)
	}
	for name, user := range config.AuthInfos {
		switch {
		case user.Exec != nil:
			return nil, fmt.Errorf("user %q has exec, and only inline credentials are allowed", name)
		case user.AuthProvider != nil:
			return nil, fmt.Errorf("user %q has an auth-provider, and only inline credentials are allowed", name)
		case user.TokenFile != "" || user.ClientCertificate != "" || user.ClientKey != "":
			return nil, fmt.Errorf("user %q names a file path, and only inline credentials are allowed", name)
		}
	}
	for name, cluster := range config.Clusters {
		if cluster.CertificateAuthority != "" {
			return nil, fmt.Errorf("cluster %q names a file path, and only inline credentials are allowed", name)
		}
		if err := checkProxy(cluster.ProxyURL); err != nil {
			return nil, fmt.Errorf("the proxy-url of cluster %q: %w", name, err)
		}
	}
	return clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
}

// PushConfig reads a push member's Secret. A named fleet has a key of its own, so that a hub from before there were
// fleets cannot use the credential, and act with it as the fleet with no name.
func PushConfig(m *v1alpha1.Member, secret *corev1.Secret) (*rest.Config, error) {
	key := m.Spec.Fleet.Qualify(v1alpha1.KubeconfigKey)
	if m.Spec.Fleet != "" && len(secret.Data[key]) == 0 {
		return nil, fmt.Errorf("it has no key %q, which a member of %s needs", key, m.Spec.Fleet.Describe())
	}
	return InlineConfig(secret.Data[key])
}

// OnChange calls handle with every object that an informer adds, updates or deletes.
func OnChange(handle func(client.Object)) toolscache.ResourceEventHandler {
	call := func(event any) {
		if tombstone, ok := event.(toolscache.DeletedFinalStateUnknown); ok {
			event = tombstone.Obj
		}
		if obj, ok := event.(client.Object); ok {
			handle(obj)
		}
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    call,
		UpdateFunc: func(_, obj any) { call(obj) },
		DeleteFunc: call,
	}
}
