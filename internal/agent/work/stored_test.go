package work

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"slipway.dev/slipway/internal/agent/apply"
	"slipway.dev/slipway/internal/traffic"
	"slipway.dev/slipway/internal/workload"
)

// restore puts back, with their field managers, those objects of a file in test/upgrade/testdata that match.
func restore(t *testing.T, file string, matches func(*unstructured.Unstructured) bool) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../test/upgrade/testdata", file))
	must(t, err)
	var objects []*unstructured.Unstructured
	must(t, json.Unmarshal(data, &objects))
	for _, o := range objects {
		if !matches(o) {
			continue
		}
		managers, err := json.Marshal(o.GetManagedFields())
		must(t, err)
		must(t, server.Client.Create(t.Context(), o))
		patch := fmt.Appendf(nil, `{"metadata":{"managedFields":%s}}`, managers)
		must(t, server.Client.Patch(t.Context(), o, client.RawPatch(types.MergePatchType, patch)))
	}
}

func everything(*unstructured.Unstructured) bool { return true }

// The Release in format-1 stands at a step of its third revision. Its Job has run, which only member-1's record shows.
func TestWhatFormat1StoredIsTakenOverWithoutAWrite(t *testing.T) {
	t.Parallel()
	for member, jobs := range map[string]map[string]workload.Runs{
		"member-1": {"Job/stored/migrate": {Current: "db8442d070", Done: []string{"db8442d070"}}},
		"member-2": nil,
	} {
		// Both members have the same objects, so they take turns at the one API server.
		t.Run(member, func(t *testing.T) {
			restore(t, "format-1/"+member+".json", func(o *unstructured.Unstructured) bool {
				return o.GetKind() != "Namespace" || (&cluster{t: t}).get("Namespace/stored") == nil
			})
			h := harnessFor(t, "", member, "stored", "default.stored")
			restore(t, "format-1/hub.json", func(o *unstructured.Unstructured) bool {
				return o.GetNamespace() == h.work.Namespace
			})
			record, _ := h.record()
			expect(t, "the recorded Jobs", record.Jobs, jobs)
			expect(t, "the size of the inventory", len(record.Inventory), 6)

			h.syncDeployments()
			status := h.report()
			expect(t, "the writes", h.log.takeWrites(), nil)
			expect(t, "the problem", status.Problem, nil)
			expect(t, "the order answered", status.Order, h.readWork().Spec.Order)
			expect(t, "applied and done", status.Applied && status.Done, true)

			must(t, server.Client.Delete(t.Context(), h.recordConfigMap()))
			for _, id := range h.names("Deployment", "ReplicaSet", "StatefulSet", "Service", "ConfigMap", "Secret") {
				must(t, server.Client.Delete(t.Context(), h.object(id, "")))
			}
		})
	}
}

// recordOfFormat2 is what test/upgrade/testdata/record-2 holds.
func recordOfFormat2() apply.Record {
	record := apply.Record{
		Record: workload.Record{
			Epoch: 7, Order: 42, Accepted: "a7ec1a7e34a32e5bb24a82777879e948", Held: []string{"StatefulSet/large/db"},
			Routing: map[string]traffic.Routing{"Deployment/large/web": {Stable: "aaa", Canary: "bbb", Percent: 20}},
			Jobs:    map[string]workload.Runs{"Job/large/migrate": {Current: "v2", Done: []string{"v1", "v2"}}},
		},
		Parties: []string{"alice"}, Confined: true,
		Inventory: []apply.Item{
			{APIVersion: "v1", Kind: "Secret", Namespace: "large", Name: "login", Keep: true},
			{APIVersion: "v1", Kind: "Secret", Namespace: "large", Name: "login-f4719714fd", Copy: true},
			{APIVersion: "v1", Kind: "Service", Namespace: "large", Name: "web-canary", Canary: true},
			{
				APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Namespace: "large", Name: "api",
				Scales: "Deployment/large/api",
			},
		},
	}
	for i := range 3400 {
		name := fmt.Sprint(strings.Repeat("x", 248), i)
		item := apply.Item{APIVersion: "v1", Kind: "ConfigMap", Namespace: "large", Name: name}
		record.Inventory = append(record.Inventory, item)
	}
	return record
}

func TestWhatFormat2StoredOpensWithoutAWrite(t *testing.T) {
	t.Parallel()
	h := harnessFor(t, "", "large", "large", "default.large")
	restore(t, "record-2/member.json", everything)
	h.expectStored(2, 1)

	release, record, _ := h.newRelease()
	want := recordOfFormat2()
	expect(t, "the inventory is read back", slices.Equal(record.Inventory, want.Inventory), true)
	must(t, release.Store.Save(t.Context(), want))
	expect(t, "the requests", h.log.take(), nil)
	record.Inventory, want.Inventory = nil, nil
	expect(t, "the rest of the record", record, want)
}
