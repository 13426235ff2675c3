<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<!-- Made up, in the shape of `nvidia-smi -q -x`: one GPU as an old driver shows it, one as a new one does. -->
<nvidia_smi_log>
  <gpu id="00000000:3B:00.0">
    <product_name>GeForce GTX 1080 Ti</product_name>
    <uuid>GPU-old</uuid>
    <minor_number>1</minor_number>
    <mig_mode><current_mig>N/A</current_mig></mig_mode>
    <pci><pci_gpu_link_info><link_widths><current_link_width>8x</current_link_width></link_widths></pci_gpu_link_info></pci>
    <performance_state>P2</performance_state>
    <clocks_throttle_reasons>
      <clocks_throttle_reason_sw_power_cap>Not Active</clocks_throttle_reason_sw_power_cap>
      <clocks_throttle_reason_sw_thermal_slowdown>Active</clocks_throttle_reason_sw_thermal_slowdown>
    </clocks_throttle_reasons>
    <fb_memory_usage><total>11178 MiB</total></fb_memory_usage>
    <utilization><gpu_util>100 %</gpu_util></utilization>
    <ecc_errors>
      <volatile><double_bit><total>0</total></double_bit></volatile>
      <aggregate><double_bit><total>5</total></double_bit></aggregate>
    </ecc_errors>
    <temperature>
      <gpu_temp>90 C</gpu_temp>
      <gpu_temp_slow_threshold>93 C</gpu_temp_slow_threshold>
      <gpu_temp_max_gpu_threshold>N/A</gpu_temp_max_gpu_threshold>
    </temperature>
    <power_readings><power_draw>120.50 W</power_draw></power_readings>
    <clocks><sm_clock>607 MHz</sm_clock></clocks>
    <processes><process_info><type>C</type></process_info></processes>
  </gpu>
  <gpu id="00000000:AF:00.0">
    <product_name>NVIDIA L40S</product_name>
    <uuid>GPU-new</uuid>
    <minor_number>0</minor_number>
    <gpu_recovery_action>Drain and Reset</gpu_recovery_action>
    <performance_state>P8</performance_state>
    <clocks_event_reasons>
      <clocks_event_reason_gpu_idle>Active</clocks_event_reason_gpu_idle>
    </clocks_event_reasons>
    <fb_memory_usage><total>46068 MiB</total></fb_memory_usage>
    <utilization><gpu_util>N/A</gpu_util></utilization>
    <ecc_errors>
      <volatile>
        <sram_uncorrectable_parity>1</sram_uncorrectable_parity>
        <dram_correctable>40</dram_correctable>
        <dram_uncorrectable>2</dram_uncorrectable>
      </volatile>
    </ecc_errors>
    <remapped_rows><remapped_row_failure>Yes</remapped_row_failure></remapped_rows>
    <temperature><gpu_temp>31 C</gpu_temp><gpu_temp_tlimit>57 C</gpu_temp_tlimit></temperature>
    <gpu_power_readings><average_power_draw>33.00 W</average_power_draw></gpu_power_readings>
  </gpu>
</nvidia_smi_log>
