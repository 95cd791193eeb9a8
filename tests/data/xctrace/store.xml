<?xml version="1.0"?>
<trace-query-result>
<node xpath='//trace-toc[1]/run[1]/data[1]/table[1]'><schema name="time-profile"/>
<row><sample-time id="1" fmt="00:00.001.000">1000000</sample-time><thread id="2" fmt="Main Thread 0x47 (store, pid: 4101)"><tid id="3" fmt="0x47">71</tid><process id="4" fmt="store (4101)"><pid id="5" fmt="4101">4101</pid></process></thread><process ref="4"/><weight id="6" fmt="1.00 ms">1000000</weight><backtrace id="7"><frame id="8" name="geo::Grid&lt;A&amp;&gt;::insert(int)" addr="0x1200"><binary id="9" name="store"/><source line="19"><path id="10">/src/grid.cpp</path></source></frame><frame id="11" name="main" addr="0x1500"><binary ref="9"/></frame></backtrace></row>
<row><sample-time id="12">2000000</sample-time><thread ref="2"/><process ref="4"/><weight ref="6"/><backtrace ref="7"/></row>
<row><sample-time id="13">3000000</sample-time><thread ref="2"/><weight id="14">500000</weight><tagged-backtrace id="15"><backtrace id="16"><frame id="17" name="0x1230" addr="0x1230"/><frame ref="11"/></backtrace></tagged-backtrace></row>
<row><sample-time id="18">4000000</sample-time><thread ref="2"/><weight ref="6"/><tagged-backtrace ref="15"/></row>
<row><sample-time id="19">5000000</sample-time><thread ref="2"/><weight ref="6"/><backtrace id="20"><text-addresses id="21">4096 8192</text-addresses></backtrace></row>
</node></trace-query-result>
