version: "2"
run:
  build-tags: [browser, corpus, milvussamples, real]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gochecknoinits, misspell, nolintlint, unconvert, usestdlibvars]
  settings:
    depguard:
      rules:
        decisions-are-pure:
          files:
            - "**/internal/{ledger,place,plan,release,workload,traffic,sim}/*.go"
            - "**/internal/{object,manifest,generate,policy,render,payload,podspec}/*.go"
            - "**/internal/{preview,lint,served,export}/*.go"
            - "!$test"
          deny:
            - {pkg: k8s.io/client-go/kubernetes$, desc: decisions talk to no cluster}
            - {pkg: k8s.io/client-go/rest, desc: decisions talk to no cluster}
            - {pkg: sigs.k8s.io/controller-runtime, desc: decisions talk to no cluster}
            - {pkg: github.com/go-logr/logr, desc: decisions return values and do not log}
            - {pkg: k8s.io/klog, desc: decisions return values and do not log}
            - {pkg: k8s.io/utils/clock, desc: the time is an input}
        leaves:
          list-mode: lax
          files:
            - "**/internal/{object,ledger,place,spelling,humanize,condition,configtext,heartbeat,mask}/*.go"
            - "!$test"
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "this package is below all others"}
        manifest:
          list-mode: lax
          files:
            - "**/internal/manifest/*.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/object$
            - slipway.dev/slipway/internal/spelling$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "manifest turns bytes into objects, and source finds the bytes"}
            - {pkg: sigs.k8s.io/kustomize, desc: source runs kustomize}
        source:
          list-mode: lax
          files:
            - "**/internal/source/*.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/manifest$
            - slipway.dev/slipway/internal/object$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "source turns references into objects, and knows no Release's meaning"}
        render:
          list-mode: lax
          files:
            - "**/internal/{render,generate,policy}/*.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/configtext$
            - slipway.dev/slipway/internal/generate$
            - slipway.dev/slipway/internal/mask$
            - slipway.dev/slipway/internal/object$
            - slipway.dev/slipway/internal/payload$
            - slipway.dev/slipway/internal/policy$
            - slipway.dev/slipway/internal/spelling$
            - slipway.dev/slipway/internal/traffic$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "rendering depends on no fleet and no ledger"}
        plan:
          list-mode: lax
          files:
            - "**/internal/plan/*.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/ledger$
            - slipway.dev/slipway/internal/place$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "the planner knows no manifest"}
        workload:
          list-mode: lax
          files:
            - "**/internal/workload/*.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/payload$
            - slipway.dev/slipway/internal/traffic$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "a member decides from its order alone"}
        release:
          list-mode: lax
          files:
            - "**/internal/release/*.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/access$
            - slipway.dev/slipway/internal/condition$
            - slipway.dev/slipway/internal/generate$
            - slipway.dev/slipway/internal/humanize$
            - slipway.dev/slipway/internal/ledger$
            - slipway.dev/slipway/internal/mask$
            - slipway.dev/slipway/internal/object$
            - slipway.dev/slipway/internal/payload$
            - slipway.dev/slipway/internal/plan$
            - slipway.dev/slipway/internal/policy$
            - slipway.dev/slipway/internal/render$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "release is what the hub, plan and the simulator share"}
        agent:
          list-mode: lax
          files:
            - "**/internal/agent/*.go"
            - "**/internal/agent/**/*.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/access$
            - slipway.dev/slipway/internal/agent/
            - slipway.dev/slipway/internal/configtext$
            - slipway.dev/slipway/internal/heartbeat$
            - slipway.dev/slipway/internal/kube$
            - slipway.dev/slipway/internal/lookup$
            - slipway.dev/slipway/internal/object$
            - slipway.dev/slipway/internal/partner$
            - slipway.dev/slipway/internal/payload$
            - slipway.dev/slipway/internal/traffic$
            - slipway.dev/slipway/internal/workload$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "an agent knows orders and payloads, and nothing of how the hub makes them"}
        judge:
          list-mode: lax
          files:
            - "**/internal/sim/{judge,budget,gates,shares}.go"
            - "!$test"
          allow:
            - slipway.dev/slipway/internal/ledger$
            - slipway.dev/slipway/internal/payload$
          deny:
            - {pkg: slipway.dev/slipway/internal/, desc: "the judge is independent of the code that it judges"}
        one-writer:
          files: ["**/internal/agent/work/*.go", "!$test"]
          deny:
            - {pkg: k8s.io/client-go/rest, desc: a pass writes through apply.Writer}
            - {pkg: k8s.io/client-go/kubernetes, desc: a pass writes through apply.Writer}
            - {pkg: k8s.io/client-go/dynamic, desc: a pass writes through apply.Writer}
            - {pkg: slipway.dev/slipway/internal/kube, desc: a pass writes through apply.Writer}
        hub:
          files: ["**/internal/hub/*.go", "**/internal/hub/**/*.go", "!$test"]
          deny:
            - {pkg: slipway.dev/slipway/internal/control, desc: that is the client side}
            - {pkg: slipway.dev/slipway/internal/preview, desc: that is the client side}
            - {pkg: slipway.dev/slipway/internal/workload, desc: only agents act in members}
        one-controller-each:
          files: ["**/internal/hub/{release,source,objects,member,domain,store}/*.go", "!$test"]
          deny:
            - {pkg: slipway.dev/slipway/internal/hub/release, desc: package hub wires the controllers together}
            - {pkg: slipway.dev/slipway/internal/hub/source, desc: package hub wires the controllers together}
            - {pkg: slipway.dev/slipway/internal/hub/objects, desc: package hub wires the controllers together}
            - {pkg: slipway.dev/slipway/internal/hub/member, desc: package hub wires the controllers together}
            - {pkg: slipway.dev/slipway/internal/hub/domain, desc: package hub wires the controllers together}
        commands-on-top:
          files: ["**/internal/**/*.go", "!**/internal/cli/*.go", "!$test"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only cli has commands}
            - {pkg: slipway.dev/slipway/internal/cli, desc: only cli draws in a terminal}
        test-support:
          files: ["$all", "!$test"]
          deny:
            - {pkg: slipway.dev/slipway/internal/apitest, desc: it is for tests}
            - {pkg: slipway.dev/slipway/internal/source/sourcetest, desc: it is for tests}
            - {pkg: slipway.dev/slipway/internal/sim, desc: it is for tests}
            - {pkg: slipway.dev/slipway/internal/release/releasetest, desc: it is for tests}
    misspell:
      # Tests of error messages misspell a field on purpose.
      ignore-rules: [nmae]
    staticcheck:
      # Messages may start with the name of a kind.
      checks: [all, -ST1000, -ST1003, -ST1005, -QF1001, -QF1008]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
