package ui

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"slipway.dev/slipway/api/v1alpha1"
)

func TestThePagesShowSourcesAndOneThatFails(t *testing.T) {
	r := shop()
	_, calm := pagesOf(t, r)
	r.Status.Sources = []v1alpha1.ObservedSource{
		{Kind: v1alpha1.SourceChart, Name: "oci://registry.example/shop", Version: "1.4.2", Revision: "sha256:abc"},
		{Kind: "Secret", Name: "shop-values", ResourceVersion: "7"},
	}
	r.Status.Conditions = append(r.Status.Conditions, metav1.Condition{
		Type: v1alpha1.ConditionSourceFailing, Status: metav1.ConditionTrue, Message: "the registry does not answer",
	})
	fleet, release := pagesOf(t, r)
	for _, want := range []string{
		"Sources", "oci://registry.example/shop", "1.4.2", "sha256:abc", "shop-values", "the registry does not answer",
	} {
		if !strings.Contains(release, want) || strings.Contains(calm, want) {
			t.Errorf("%q is missing, or shown without cause:\n%s", want, release)
		}
	}
	if !strings.Contains(fleet, "Source failing") {
		t.Errorf("the list has no mark:\n%s", fleet)
	}
}

func TestTheGridShowsACronJobWhereItIsScheduled(t *testing.T) {
	r := shop()
	r.Status.Components = append(r.Status.Components, v1alpha1.ComponentStatus{
		Name: "report", Workload: "CronJob/default/report", Phase: v1alpha1.ComponentReady, Wanted: 1, Ready: 1, Updated: 1,
		Members: []v1alpha1.ComponentMember{{Name: "m-2", Share: 1, Ready: new(int32(1)), Updated: 1}},
	})
	rows := newGrid(r.Status, ledgerOf(2), newPalette(r.Status, nil)).Tables[0]
	if first, second := rows[0].Cells[1], rows[1].Cells[1]; first.Placed || !second.Placed || second.Ready != 1 {
		t.Errorf("the cells are %+v and %+v", first, second)
	}
	if _, page := pagesOf(t, r); !strings.Contains(page, "report") {
		t.Errorf("the page lacks it:\n%s", page)
	}
}
