package lookup

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestAmong(t *testing.T) {
	var objects []*unstructured.Unstructured
	// Each has a UID, by which the test knows it.
	for _, text := range []string{
		"v1,Secret,shop,db,first", "v1,Secret,shop,db,again", "v1,Secret,,api,bare", "v1,Secret,other,db,other",
		"apps/v1,Deployment,shop,db,workload", "batch/v1,Job,shop,,unnamed",
	} {
		f := strings.Split(text, ",")
		objects = append(objects, &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": f[0], "kind": f[1], "metadata": map[string]any{"namespace": f[2], "name": f[3], "uid": f[4]},
		}})
	}
	for query, want := range map[string]string{
		"v1,Secret,shop,db":               "Secret first",
		"v1,Secret,shop,api":              "Secret bare",
		"apps/v1beta2,Deployment,shop,db": "Deployment workload",
		"v1,Secret,shop,":                 "SecretList first bare",
		"v1,Secret,,":                     "SecretList first bare other",
		"batch/v1,Job,shop,":              "JobList unnamed",
		"v1,Secret,,db":                   "",
		"v1,Secret,shop,gone":             "",
		"a.example/v1,Secret,shop,db":     "",
		"v1,ConfigMap,shop,":              "",
	} {
		t.Run(query, func(t *testing.T) {
			f, got := strings.Split(query, ","), ""
			if data := Among(objects, v1alpha1.ObjectQuery{APIVersion: f[0], Kind: f[1], Namespace: f[2], Name: f[3]}); data != nil {
				got = summary(t, data)
			}
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func summary(t *testing.T, data []byte) string {
	found := &unstructured.Unstructured{}
	if err := found.UnmarshalJSON(data); err != nil {
		t.Fatal(err)
	}
	words := []string{found.GetKind()}
	add := func(o runtime.Object) error {
		words = append(words, string(o.(*unstructured.Unstructured).GetUID()))
		return nil
	}
	if found.EachListItem(add) != nil {
		_ = add(found)
	}
	return strings.Join(words, " ")
}

func newKey(t *testing.T) Key {
	key, err := NewKey()
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func TestOpen(t *testing.T) {
	key, answer := newKey(t), Answer{Objects: [][]byte{[]byte("s3cret"), nil}, HelmRelease: []byte("record")}
	sealed, err := answer.Seal(key.Public())
	if err != nil {
		t.Fatal(err)
	}
	altered := bytes.Clone(sealed)
	altered[len(altered)-1]++
	for name, tt := range map[string]struct {
		key     Key
		sealed  []byte
		objects int
		want    Answer
		err     string
	}{
		"as sealed":     {key, sealed, 2, answer, ""},
		"another key":   {newKey(t), sealed, 2, Answer{}, "its answer cannot be opened"},
		"altered":       {key, altered, 2, Answer{}, "its answer cannot be opened"},
		"empty":         {key, nil, 2, Answer{}, "its answer cannot be opened"},
		"another order": {key, sealed, 3, Answer{}, "its answer is malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := tt.key.Open(tt.sealed, v1alpha1.LookupOrder{Objects: make([]v1alpha1.ObjectQuery, tt.objects)})
			if (err == nil) != (tt.err == "") || (err != nil && err.Error() != tt.err) {
				t.Errorf("got the error %v, want %q", err, tt.err)
			}
			if diff := cmp.Diff(tt.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSealRefuses(t *testing.T) {
	noise := make([]byte, maxSealed+1)
	_, _ = rand.Read(noise)
	for want, tt := range map[string]struct{ key, record []byte }{
		"has no key":        {[]byte("short"), nil},
		"limit of 1000 KiB": {newKey(t).Public(), noise},
	} {
		if _, err := (Answer{HelmRelease: tt.record}).Seal(tt.key); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
