#include "model/storage.h"

#include <array>
#include <string>
#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/selectors.h"

namespace muster {
namespace {

// An in-tree volume plugin whose work a CSI driver has taken over.
struct Migration {
  std::string_view source;  // The field of a PersistentVolume's spec.
  std::string_view handle;  // The field of that which names the disk.
  std::string_view provisioner;
  std::string_view driver;
};

constexpr std::array<Migration, 7> kMigrations = {{
    {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"azureFile", "shareName", "kubernetes.io/azure-file", "file.csi.azure.com"},
    {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
    {"vsphereVolume", "volumePath", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"},
}};

AccessModes ReadAccessModes(const Json& modes) {
  AccessModes access;
  for (const Json& mode : modes.Items()) {
    *ReadChoice<bool*>(mode, &access.read_write_once,
                       {{"ReadWriteOnce", &access.read_write_once},
                        {"ReadOnlyMany", &access.read_only_many},
                        {"ReadWriteMany", &access.read_write_many},
                        {"ReadWriteOncePod", &access.read_write_once_pod}}) = true;
  }
  return access;
}

bool IsBlockMode(const Json& spec) {
  return ReadChoice(spec["volumeMode"], false, {{"Filesystem", false}, {"Block", true}});
}

// The annotation that came before the field still overrides it.
std::string ReadStorageClassName(const Json& object) {
  const Json annotation = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  return std::string(FirstOf(annotation, object["spec"]["storageClassName"]).String());
}

VolumeClaim ReadVolumeClaim(const Json& object) {
  const Json spec = object["spec"];
  const Json annotations = object["metadata"]["annotations"];
  return {.ref = ReadNamespacedRef("PersistentVolumeClaim", object),
          .controller_uid = ReadControllerUid(object),
          .terminating = static_cast<bool>(object["metadata"]["deletionTimestamp"]),
          .lost = object["status"]["phase"].String() == "Lost",
          .storage_class = ReadStorageClassName(object),
          .volume_name = std::string(spec["volumeName"].String()),
          .bind_completed = static_cast<bool>(annotations["pv.kubernetes.io/bind-completed"]),
          .selected_node = std::string(ReadText(annotations["volume.kubernetes.io/selected-node"])),
          .access = ReadAccessModes(spec["accessModes"]),
          .block = IsBlockMode(spec),
          .size = ReadAmount("storage", spec["resources"]["requests"]["storage"]),
          .selector = ReadLabelSelector(spec["selector"])};
}

Volume ReadVolume(const Json& object) {
  const Json spec = object["spec"];
  const Json claim = spec["claimRef"];
  Volume volume{.ref = ReadClusterRef("PersistentVolume", object),
                .labels = ReadLabels(object["metadata"]["labels"]),
                .terminating = static_cast<bool>(object["metadata"]["deletionTimestamp"]),
                // A stored volume always has a phase. One in a manifest is about to become available.
                .available = object["status"]["phase"].String("Available") == "Available",
                .storage_class = ReadStorageClassName(object),
                .access = ReadAccessModes(spec["accessModes"]),
                .block = IsBlockMode(spec),
                .size = ReadAmount("storage", spec["capacity"]["storage"]),
                .node_affinity = ReadNodeSelector(spec["nodeAffinity"]["required"]),
                .csi_driver = std::string(spec["csi"]["driver"].String()),
                .handle = std::string(spec["csi"]["volumeHandle"].String())};
  if (claim) {
    volume.claim = {.kind = "PersistentVolumeClaim",
                    .ns = std::string(claim["namespace"].String()),
                    .name = std::string(claim["name"].String()),
                    .uid = std::string(claim["uid"].String())};
  }
  for (const Migration& migration : kMigrations) {
    if (!spec[migration.source]) continue;
    volume.csi_driver = migration.driver;
    volume.handle = spec[migration.source][migration.handle].String();
  }
  return volume;
}

StorageClass ReadStorageClass(const Json& object) {
  StorageClass result{.ref = ReadClusterRef("storage.k8s.io/StorageClass", object),
                      .provisioner = std::string(Required(object, "provisioner").String()),
                      .waits_for_consumer = ReadChoice(object["volumeBindingMode"], false,
                                                       {{"Immediate", false}, {"WaitForFirstConsumer", true}})};
  for (const Migration& migration : kMigrations) {
    if (result.provisioner == migration.provisioner) result.provisioner = migration.driver;
  }
  for (const Json& topology : object["allowedTopologies"].Items()) {
    if (!result.allowed_topologies) result.allowed_topologies = NodeSelector{};
    NodeSelectorTerm& term = result.allowed_topologies->terms.emplace_back();
    for (const Json& label : topology["matchLabelExpressions"].Items()) {
      term.labels.push_back({.key = std::string(label["key"].String()), .values = label["values"].Strings()});
    }
  }
  return result;
}

AttachLimits ReadAttachLimits(const Json& object) {
  AttachLimits limits{.ref = ReadClusterRef("storage.k8s.io/CSINode", object)};
  for (const Json& driver : object["spec"]["drivers"].Items()) {
    const std::optional<int> count = ReadCount(driver["allocatable"]["count"]);
    if (count) limits.by_driver.emplace_back(driver["name"].String(), *count);
  }
  return limits;
}

CsiDriver ReadCsiDriver(const Json& object) {
  return {.ref = ReadClusterRef("storage.k8s.io/CSIDriver", object),
          .reports_capacity = object["spec"]["storageCapacity"].Bool()};
}

StorageCapacity ReadStorageCapacity(const Json& object) {
  return {.ref = ReadNamespacedRef("storage.k8s.io/CSIStorageCapacity", object),
          .storage_class = std::string(object["storageClassName"].String()),
          .nodes = ReadLabelSelector(object["nodeTopology"]),
          .largest_volume = ReadAmount("storage", FirstOf(object["maximumVolumeSize"], object["capacity"]))};
}

Kind StorageKind(std::string_view group, std::string_view name, std::string_view plural, bool namespaced = false) {
  return {
      .group = group, .versions = {"v1"}, .name = name, .plural = plural, .namespaced = namespaced, .optional = false};
}

}  // namespace

Api StorageApi() {
  constexpr std::string_view kGroup = "storage.k8s.io";
  return {.kinds = {
              Readable<ReadVolumeClaim>(StorageKind("", "PersistentVolumeClaim", "persistentvolumeclaims", true)),
              Readable<ReadVolume>(StorageKind("", "PersistentVolume", "persistentvolumes")),
              Readable<ReadStorageClass>(StorageKind(kGroup, "StorageClass", "storageclasses")),
              Readable<ReadAttachLimits>(StorageKind(kGroup, "CSINode", "csinodes")),
              Readable<ReadCsiDriver>(StorageKind(kGroup, "CSIDriver", "csidrivers")),
              Readable<ReadStorageCapacity>(StorageKind(kGroup, "CSIStorageCapacity", "csistoragecapacities", true)),
          }};
}

}  // namespace muster
