# hub, or agent. For an agent, run `slipway join NAME --pull --external` first: it writes the account and the credential.
role: hub

# Where you pushed the image from `make image`. Required.
image: ""
imagePullSecrets: []

# The name that this cluster joined under. Required for an agent.
member: ""

# The --fleet that it joined with, if any. The agent then runs in slipway-fleet-<fleet>.
fleet: ""

# Whether a hub's first installation creates the Domain `default`, whose Releases may do anything in every member.
defaultDomain: true

# Further flags for `slipway hub` or `slipway agent`, such as --silent-after=1m.
extraArgs: []

# The container's environment, as in a pod: [{name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}].
env: []

# Merged over the requests and limits in generated/.
resources: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
