replicas: 3
labels: {tier: null, team: web}
global: {region: eu}
second: {size: 2}
