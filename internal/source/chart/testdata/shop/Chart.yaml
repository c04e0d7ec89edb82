apiVersion: v2
name: shop
version: 1.4.0
appVersion: "2.0"
dependencies:
  - {name: db, version: 1.x, alias: first, import-values: [{child: connection, parent: database}]}
  - {name: db, version: 1.x, alias: second}
  - {name: cache, version: 1.0.0, condition: cache.enabled}
  - {name: cache, version: 1.0.0, alias: sessions, tags: [sessions]}
  - {name: lib, version: 1.0.0}
