<!-- by RCCL -->
<system version="2">
  <cpu numaid="0" affinity="00000001,0000000f">
    <pci busid="0000:01:00.0" class="0x060400">
      <pci busid="0000:0A:00.0" class="0x038000">
        <gpu dev="1" gcn="gfx90a"><xgmi target="0000:0b:00.0" count="4"/></gpu>
      </pci>
      <pci busid="0000:0b:00.0" class="0x038000">
        <gpu dev="2" gcn="gfx90a">
          <xgmi target="0000:0a:00.0" count="4"/>
          <xgmi target="0000:8c:00.0" count="1"/>
        </gpu>
      </pci>
      <pci busid="0000:0c:00.0" class="0x020700">
        <nic><net name="mlx5_0+mlx5_1" dev="0" port="1"/></nic>
      </pci>
    </pci>
  </cpu>
  <cpu numaid="1" affinity="00000000,000000f0">
    <pci busid="0000:8c:00.0" class="0x038000">
      <gpu dev="0" gcn="gfx90a"><xgmi target="0000:0b:00.0" count="1"/></gpu>
    </pci>
    <nic><net name="eth0" dev="1" port="0"/></nic>
  </cpu>
</system>
