package ui

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/net/html"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/payload"
	"slipway.dev/slipway/internal/release"
)

// fill sets every string under a value, and gives every list and map one entry. So new fields are covered
// automatically.
func fill(v reflect.Value, text string, depth int) {
	if !v.CanSet() || depth == 0 {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text, depth)
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), text, depth)
		}
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, text, depth)
		fill(value, text, depth)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), text, depth-1)
		}
	}
}

// drawFilled returns both pages for a hub in which every string is that text.
func drawFilled(t *testing.T, text string) string {
	r, m, state := &v1alpha1.Release{}, &v1alpha1.Member{}, release.State{}
	for _, v := range []reflect.Value{reflect.ValueOf(r), reflect.ValueOf(m), reflect.ValueOf(&state.Ledger)} {
		fill(v.Elem(), text, 6)
	}
	r.DeletionTimestamp, r.Status.Attempt.EndedAt, state.Ledger.Attempt.EndedAt = nil, nil, nil
	for _, kind := range []string{
		v1alpha1.ConditionReady, v1alpha1.ConditionStalled, v1alpha1.ConditionDegraded, v1alpha1.ConditionSourceFailing,
	} {
		r.Status.Conditions = append(r.Status.Conditions, metav1.Condition{
			Type:    kind,
			Status:  metav1.ConditionTrue,
			Reason:  text,
			Message: kind + text,
		})
	}
	m.Status.Conditions = r.Status.Conditions
	r.Status.Components = append(r.Status.Components, v1alpha1.ComponentStatus{Name: "first"})
	r.Status.Components[0].After = []string{"first", text}
	data, err := json.Marshal(state)
	must(t, err)
	r.Status.Ledger = payload.Compress(data)

	s, asked := newServer(t), &http.Request{}
	known := snapshot{members: watched[*v1alpha1.Member]{items: []*v1alpha1.Member{m}, loaded: true}}
	known.setReleases([]*v1alpha1.Release{r}, noon())
	asked.SetPathValue("namespace", text)
	asked.SetPathValue("name", text)
	var pages string
	for _, p := range []page{
		s.fleetPage(asked, known, noon()),
		s.releasePage(asked, known, noon()),
		s.releasePage(asked, snapshot{}, noon()),
	} {
		f := s.draw(p, known)
		if f.Lost != "" {
			t.Fatal(f.Lost)
		}
		pages += f.HTML
	}
	return pages
}

// outline returns a page's elements with the names of their attributes, and its text.
func outline(t *testing.T, page string) (elements, text string) {
	root, err := html.Parse(strings.NewReader(page))
	must(t, err)
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text += n.Data
			continue
		}
		elements += "\n" + n.Data
		for _, a := range n.Attr {
			elements += " " + a.Key
			if a.Key == "href" && a.Val != "/" && !strings.HasPrefix(a.Val, "/releases/") {
				t.Errorf("a link leads to %s", a.Val)
			}
		}
	}
	return elements, text
}

func TestNoTextFromAClusterChangesAPagesElements(t *testing.T) {
	const plain = "harmless"
	want, text := outline(t, drawFilled(t, plain))
	if n := strings.Count(text, plain); n < 50 {
		t.Fatalf("the text is shown only %d times", n)
	}
	for _, hostile := range []string{
		`<script>alert(1)</script>`, `"><img src=x onerror=alert(1)>`, `' onfocus='alert(1)`, `" autofocus x="`,
		`</title></text></svg><u>`, `javascript:alert(1)`, `<!--`, `&lt;b&gt;`, `{{template "page"}}`,
	} {
		got, text := outline(t, drawFilled(t, hostile))
		if got != want {
			t.Errorf("%s changes the elements", hostile)
		}
		if n := strings.Count(text, hostile); n < 45 {
			t.Errorf("%s is shown as it is only %d times", hostile, n)
		}
	}
}

func TestCommandsInAMessageAreCodeAndStillText(t *testing.T) {
	for message, want := range map[string]string{
		"run `a <b>` now": "<bdi>run <code>a &lt;b&gt;</code> now</bdi>",
		"one ` alone <i>": "<bdi>one ` alone &lt;i&gt;</bdi>",
	} {
		var got strings.Builder
		must(t, newServer(t).pages.ExecuteTemplate(&got, "prose", message))
		if got.String() != want {
			t.Errorf("got %s, want %s", &got, want)
		}
	}
}
