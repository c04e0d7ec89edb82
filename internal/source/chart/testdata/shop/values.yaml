replicas: 1
bytes: 12345678
labels: {tier: front}
tags: {sessions: false}
