// Package upgrade starts today's hub and agent on what earlier versions stored. The files in testdata never change.
// When a format does, `go test ./test/upgrade -record format-N` adds a folder. The folders record-N hold only a
// member's record, and the tests of internal/agent/work open them.
package upgrade

import (
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"slipway.dev/slipway/internal/render"
	"slipway.dev/slipway/test/app"
	"slipway.dev/slipway/test/fleet"
)

var record = flag.String("record", "", "save what this version stores in a new folder of testdata")

const (
	name = "stored"
	// commonSpec is what every format has been recorded with.
	commonSpec = `placement: {mode: Split}
budget: {maxUnavailable: 0, maxSurge: 1}
overrides:
  - selector: {matchLabels: {slipway.dev/member: member-2}}
    patches: [{target: {kind: ConfigMap, name: settings}, patch: '[{"op": "add", "path": "/data/region", "value": "two"}]'}]
`
	// pods are four of web and one of the store.
	pods         = 5
	exitApproval = 4
	patience     = 2 * time.Minute
)

// specOf and manifestsOf use what a format has added, so that its folder holds that.
func specOf(format int) string {
	if format < 4 {
		return commonSpec + "components: [{name: web, after: [migrate], rollout: {steps: [{replicas: 2, approval: {}}]}}]"
	}
	return commonSpec + `components: [{name: web, after: [migrate]}, {name: report}]
rollout: {waves: [{name: all, steps: [{replicas: 2, approval: {}}]}]}
manifests: {substitute: true}
images: [{name: example.com/web, newName: example.com/mirror/web}]`
}

func manifestsOf(format int, tag string) []string {
	manifests := []string{
		strings.Replace(app.Deployment("web", tag, 4), "{name: main,",
			"{name: main, envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: login}}],", 1),
		app.Service("web"),
		strings.Replace(app.Deployment("store", "1", 1), "kind: Deployment", "kind: StatefulSet", 1),
		fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: %q}}", tag),
		"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: example}}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {" +
			"restartPolicy: Never, containers: [{name: main, image: 'example.com/migrate:1'}]}}}}",
	}
	if format < 4 {
		return manifests
	}
	return append(manifests,
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: place}, data: {member: '${member.name}'}}",
		"{apiVersion: batch/v1, kind: CronJob, metadata: {name: report}, spec: {schedule: '@yearly', suspend: true, "+
			"jobTemplate: {spec: {template: {spec: {"+
			"restartPolicy: Never, containers: [{name: main, image: 'example.com/report:1'}]}}}}}}")
}

func newFleet(t *testing.T) (*fleet.Fleet, *app.App) {
	f := fleet.New(t, fleet.Options{Members: 2, PodStart: 100 * time.Millisecond})
	return f, app.New(t, f, name)
}

// TestStoredStateOpens finds a Release that has completed two revisions, and whose third waits for an approval.
func TestStoredStateOpens(t *testing.T) {
	if *record != "" {
		f, a := newFleet(t)
		a.Apply(0, specOf(render.Format), manifestsOf(render.Format, "1")...)
		a.Apply(exitApproval, specOf(render.Format), manifestsOf(render.Format, "2")...)
		a.Do(0, "approve", "--wait")
		a.Apply(exitApproval, specOf(render.Format), manifestsOf(render.Format, "3")...)
		a.Pods.AwaitReady(patience, pods)
		time.Sleep(5 * time.Second)
		f.Stop(t, "controller")
		save(t, f, filepath.Join("testdata", *record))
		return
	}
	for _, folder := range folders(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) { opens(t, folder) })
	}
}

// folders returns one for each format.
func folders(t *testing.T) []string {
	found, err := filepath.Glob("testdata/format-*")
	if err != nil || len(found) == 0 {
		t.Fatalf("found %v: %v", found, err)
	}
	return found
}

func opens(t *testing.T, folder string) {
	format, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(folder), "format-"))
	must(t, err)
	f, a := newFleet(t)
	f.Stop(t, "controller")
	load(t, f, folder)
	a.Pods.AwaitReady(patience, pods)
	before := a.Status()
	a.Pods.Mark()
	moved := func(when, tag string, want int) {
		t.Helper()
		h := a.Pods.History()
		if len(h.Started()) != want || len(h.Where(app.Tagged(tag)).Started()) != want || len(h.Deleted()) != want ||
			h.LowestReady() < pods {
			t.Fatalf("%s, want %d pods replaced by %s, and %d ready throughout:\n%s", when, want, tag, pods,
				h.Transcript())
		}
		a.Pods.Mark()
	}

	f.Start(t, "controller")
	a.Apply(exitApproval, specOf(format), manifestsOf(format, "3")...)
	// The gate is not open to approval while the hub asks the members what they run.
	time.Sleep(3 * time.Second)
	a.Do(exitApproval, "wait")
	if now := a.Status(); now.SpecRevision != before.SpecRevision || now.Attempt.Number != 3 || len(now.History) != 2 {
		t.Fatalf("the revision was %s, and the status is now %+v", before.SpecRevision, now)
	}
	moved("on opening", "3", 0)
	a.Do(0, "approve", "--wait")
	moved("after the approval", "3", 2)
	a.Do(0, "rollback", "--to", before.Revisions[1], "--wait")
	moved("after a rollback to the first revision", "1", 4)
}
