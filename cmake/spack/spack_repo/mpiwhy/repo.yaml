repo:
  namespace: mpiwhy
  api: v2.0
