# What the tests set. It must suit the earlier release's chart too.
agent:
  readKubeletSocket: true
  extraArgs: [--interval=250ms, --throttle-window=2s, --clean-period=1s]
