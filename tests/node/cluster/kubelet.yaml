apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Only the sandbox can reach it.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}

# The sandbox has no cgroups, firewall or DNS of its own.
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
resolvConf: ""
clusterDNS: [10.0.0.10] # Nothing answers there, but with none every pod gets warnings.
volumePluginDir: /var/lib/kubelet/volume-plugins

# No image can be pulled again, and the state of the machine is no cause to evict.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: "0%"}

# So that the tests wait less for devices and ConfigMaps.
nodeStatusUpdateFrequency: 2s
syncFrequency: 3s
