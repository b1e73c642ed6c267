---
kind: NodeConfig
base: &a {flags: ["--v=2"]}
spec:
  <<: *a
  text: |
    é
