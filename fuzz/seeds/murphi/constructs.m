const N: 2; B: true;
type id: scalarset(N); e: enum {x, y}; u: union {id, e}; r: record a: -1..N * 2; b: array [e] of boolean; end;
var v: array [id] of r; m: multiset [N] of u; w: u;
function f(p: 0..N; var q: r): boolean; var i: 0..3;
begin i := 0; while i < p do i := i + 1 end; return q.a % 2 = 0 ? B : !B end;
procedure g(var q: r); begin switch q.a case 0, 1: clear q; else undefine q.b; end; for i := 0 to N by 2 do put i end end;
ruleset i: id do alias s: v[i] do
  rule "add" multisetcount(k: m, m[k] = i) < 1 & f(1, s) ==> multisetadd(i, m); g(s); assert s.a != 9 "a" end;
end end;
choose k: m do rule ismember(m[k], id) ==> w := m[k]; multisetremove(k, m) end end;
startstate for i: id do clear v[i] end; if isundefined(w) then w := x elsif false then error "no" end end;
invariant "all" forall i: id do exists j: e do v[i].b[j] -> v[i].a / 1 >= 0 end end;
