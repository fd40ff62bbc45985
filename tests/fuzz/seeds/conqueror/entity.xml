<!DOCTYPE vm [<!ENTITY a "b">]>
<vm>&a;</vm>
