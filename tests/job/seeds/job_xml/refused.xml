<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE job [<!ENTITY e "k.cl">]>
<job><!-- c --><kernel src="&e;"/><step><![CDATA[x]]></step></job>
