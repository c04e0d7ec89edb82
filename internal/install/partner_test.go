package install

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// unreadableTerms is an empty cluster that fails to read ConfigMaps, and has no way to write.
type unreadableTerms struct {
	client.Client
	err error
}

func (c unreadableTerms) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	if _, terms := obj.(*corev1.ConfigMap); terms {
		return c.err
	}
	return apierrors.NewNotFound(corev1.Resource("any"), key.Name)
}

func TestAcceptWritesNothingIfTheCurrentTermsCannotBeRead(t *testing.T) {
	cluster := unreadableTerms{err: apierrors.NewTimeoutError("slow", 1)}
	_, err := Accept(t.Context(), cluster, &Invitation{Member: "bob-1"}, AcceptOptions{Namespaces: []string{"bob"}})
	if !errors.Is(err, cluster.err) {
		t.Errorf("got %v, want the failure to read", err)
	}
}
