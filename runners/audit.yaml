# What the audit knows about instructions, beside their branches and jumps in instructions.yaml, whose
# `words` and ways to match hold here too. src/audit/instructions.rs explains the keys.
format: 1

isas:
  aarch64:
    registers:
      - {count: 31, names: "x{i} w{i}", aliases: {ip0: 16, ip1: 17, fp: 29, lr: 30}}
      - {count: 1, names: sp wsp}
      - {count: 32, names: "v{i} z{i} q{i} d{i} s{i} h{i} b{i}"}
      - {count: 16, names: "p{i}"}
    result: x0
    transfers:
      - {text: '^bl ', is: call}
      - {text: '^blr', is: call, indirect: true}
      - {text: '^(b|bc?\.\w+|[ct]bn?z) ', is: jump}
      - {text: '^br(a[ab]z?)? ', is: jump, indirect: true}
      - {text: '^e?ret', is: return}
    addresses:
      - {text: '^ldr\w* \w+, #(?<to>{n})$'}
    landing_pads:
      # `bti` with a kind of target, and `paciasp` and `pacibsp`, which stand for `bti c`.
      - {bits: 11010101_00000011_00100100_1x011111}
      - {bits: 11010101_00000011_00100100_01011111}
      - {bits: 11010101_00000011_00100011_0x111111}
    frame_pointers:
      - {text: '^(mov|add) (x29|fp), sp\b'}
    writes:
      - {text: '\[(?<to>x\d+|sp|fp|lr)[^\]]*\](!|, )', updates: true, and_more: true}
      - {text: '^(bl|blr\w*|(pac|aut)i[ab](sp|z)|xpaclri)\b', also: lr}
      - {text: '^stl?x[rp][bh]? (?<to>\w+)'}
      - {text: '^stu?r \w+, (?<slot>\[.*\])$'}
      - {text: '^(st\w+|cm[pn]|tst|ccm[pn]|fc?cmpe?|br\w*|ret|[ct]bn?z|ptest|cterm\w+|setf\w+|rmif|wrffr|wf[ei]t)\b'}
      - {text: '^(ldn?p|ldpsw|lda?xp|casp\w*) (?<to>\w+, \w+)'}
      - {text: '^(swp|ld(add|clr|eor|set|[su]m(ax|in)))\w* \w+, (?<to>\w+)'}
      - {text: '^ld\w+ \{(?<to>.*)\}'}
      - {text: '^(movk|bf\w+) (?<to>\w+)', updates: true}
      - {text: '^\S+ (?<to>\w+)'}

  arm: &arm
    registers:
      - {count: 16, names: "r{i}", aliases: {sb: 9, sl: 10, fp: 11, ip: 12, sp: 13, lr: 14, pc: 15}}
      - {count: 64, names: "s{i} d{half} q{quarter}"}
    result: r0
    transfers:
      - {text: '^blx?{cc}? #', is: call}
      - {text: '^blx{cc}? ', is: call, indirect: true}
      - {text: '^(b{cc}?(\.w)?|cbn?z) ', is: jump}
      - {text: '^bx{cc}? lr|^mov\S* pc, lr|^pop\S* .*pc\}|^ldm\S* (sp|fp).*pc\}|^ldr\S* pc, \[sp\]', is: return}
      - {text: '^(bx|tb[bh])|^(ldr|mov|add|sub)\S* pc,|^ldm.*pc\}', is: jump, indirect: true}
    addresses:
      - {mode: 0, text: '^v?ldr.*\[pc(, #(?<by>{n}))?\]', ahead: 8}
      - {mode: 1, text: '^v?ldr.*\[pc(, #(?<by>{n}))?\]', ahead: 4}
    landing_pads:
      # `bti` and `pacbti`.
      - {mode: 1, bits: 11110011_10101111 10000000_000011x1}
    frame_pointers:
      - {text: '^(mov|add)\S* fp, sp\b'}
      - {mode: 1, text: '^(mov|add)\S* r7, sp\b'}
    writes:
      - {text: '\[(?<to>[a-z]\w+)[^\]]*\](!|, )', updates: true, and_more: true}
      - {text: ' (?<to>\w+)!', updates: true, and_more: true}
      - {text: '^v?(push|pop)', also: sp, and_more: true}
      - {text: '^blx?{cc}? ', also: lr}
      - {text: '^(v?pop|v?ldm|vld[1-4])[^{]*\{(?<to>.*)\}'}
      - {text: '^st[rl]ex\S* (?<to>\w+)'}
      - {text: '^str\S* \w+, (?<slot>\[.*\])$'}
      - {text: '^(v?st|v?push|cm[pn]|tst|teq|vcmp|vctp|bx|cbn?z)'}
      - {text: '^(ldrd|ld[ra]exd|[su]m(ull|l[as]l)|umaal|vr?ml[as]l(da)?v|vaddlv|v(swp|trn|zip|uzp))\S* (?<to>\w+, \w+)'}
      - {text: '^(asr|ls[lr]|[su]q?r?sh[lr])l{cc}? (?<to>\w+, \w+)'}
      - {text: '^vmov\S* (?<to>(r\d+|s[bl]|[fi]p|lr), \w+|s\d+, s\d+), '}
      - {text: '^mrc\S* \w+, \S+, (?<to>\w+)'}
      - {text: '^mrrc\S* \w+, \S+, (?<to>\w+, \w+)'}
      - {text: '^mov\S* (?<to>\w+), (?<same>\w+)$'}
      - {text: '^(movt|add|sub|orr|lsl)\S* (?<to>\w+), [^,]+$', updates: true}
      - {text: '^\S+ (?<to>\w+)'}
  thumb: *arm

  riscv32: &riscv
    registers:
      - count: 32
        names: "x{i}"
        rows: ["zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"]
        aliases: {fp: 8}
      - count: 32
        names: "f{i}"
        rows:
          - ft0 ft1 ft2 ft3 ft4 ft5 ft6 ft7 fs0 fs1 fa0 fa1 fa2 fa3 fa4 fa5 fa6 fa7
            fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11 ft8 ft9 ft10 ft11
      - {count: 32, names: "v{i}"}
    result: a0
    transfers:
      - {text: '^(ret|(c\.)?jr (ra|t0))$', is: return}
      - {text: '^(c\.)?jr |^jalr zero,', is: jump, indirect: true}
      - {text: '^(c\.)?jalr ', is: call, indirect: true}
      - {text: '^(c\.)?jal ', is: call}
      - {text: '^(c\.)?(j|b(eq|ne|lt|ge|gt|le)[uz]?) ', is: jump}
    landing_pads:
      - {bits: xxxxxxxx_xxxxxxxx_xxxx_00000_0010111}
    frame_pointers:
      - {text: '^(addi|c\.addi4spn) s0, sp,'}
    writes:
      - {text: '^(c\.)?jalr? [^,]*$', also: ra}
      - {text: '^(c\.)?s[wd](sp)? \w+, (?<slot>.*)'}
      - {text: '^(c\.)?(f?s[bhwdq](sp)?|b(eq|ne|lt|ge|gt|le)[uz]?|jr) |^vs\w+\.v |^fs(csr|rm|flags) \w+$|^sfence'}
      - {text: '^c\.(add|sub|or|slli)\w* (?<to>\w+), [^,]+$', updates: true}
      - {text: '^\S+ (?<to>\w+)'}
  riscv64: *riscv

  x86: &x86
    registers:
      - count: 16
        names: "r{i} r{i}d r{i}w r{i}b"
        rows:
          - rax rcx rdx rbx rsp rbp rsi rdi
          - eax ecx edx ebx esp ebp esi edi
          - ax cx dx bx sp bp si di
          - al cl dl bl spl bpl sil dil
          - ah ch dh bh
      - {count: 32, names: "xmm{i} ymm{i} zmm{i}"}
    result: rax
    transfers:
      - {text: '^(\w+ )?call {n}$', is: call}
      - {text: '^(\w+ )?call ', is: call, indirect: true}
      - {text: '^(\w+ )?(j|loop)\w* {n}$', is: jump}
      - {text: '^(\w+ )?jmp ', is: jump, indirect: true}
      - {text: '^(\w+ )?ret', is: return}
    addresses:
      - {text: '\[rip( (?<by>{n}))?\]'}
    landing_pads:
      - {text: '^endbr'}
    frame_pointers:
      - {text: '^mov [er]bp, [er]sp$|^enter'}
    writes:
      - {text: '^(\w+ )?(push|pop(f\w?)?\b|call|ret)', also: rsp, and_more: true}
      - {text: '^(rep\w* (movs|stos|lods|cmps|scas)|loop|v?pcmp.stri)', also: rcx, and_more: true}
      - {text: '^(\w+ )?cmpxchg(8|16)b', also: rax rdx}
      - {text: '^(\w+ )?cmpxchg', also: rax, and_more: true}
      - {text: '^(\w+ )?(xchg|xadd) .*, (?<to>\w+)$', and_more: true}
      - {text: '^(\w+ )?(movs|cmps)[bwdq] .*\[.*\[', also: rsi rdi}
      - {text: '^(\w+ )?(stos|scas)', also: rdi}
      - {text: '^(\w+ )?lods', also: rax rsi}
      - {text: '^(i?mul|i?div) (byte [^,]*|\w+[lhb])$|^(cbw|cwde|cdqe|lahf|xlatb)$', also: rax}
      - {text: '^(i?mul|i?div) [^,]*$|^(rdtsc|rdpmc|rdpkru|xgetbv)$', also: rax rdx}
      - {text: '^(cwd|cdq|cqo)$', also: rdx}
      - {text: '^rdtscp', also: rax rcx rdx}
      - {text: '^cpuid', also: rax rbx rcx rdx}
      - {text: '^syscall', also: rax rcx r11}
      - {text: '^(leave|enter)', also: rsp rbp}
      - {text: '^popa', also: rax rcx rdx rbx rsp rbp rsi rdi}
      - {text: '^v?pcmp.strm', also: xmm0}
      - {text: '^(cmp|test|bt|push|call|jmp|nop|out|wr[fg]sbase|v?u?comis[sd]|v?ptest|vtestp[sd]|v?pcmp.stri|v?maskmovdqu) '}
      - {text: '^mov \w+ ptr (?<slot>\[.*\]),'}
      - {text: '^mulx (?<to>\w+, \w+)'}
      - {text: '^v\w*gather.*, (?<to>\w+)$', and_more: true}
      - {text: '^lea (?<to>\w+), \[(?<same>\w+)( \+ eiz)?\]$'}
      - {text: '^(add|sub|or|cmov\w+) (?<to>\w+),', updates: true}
      - {text: '^\S+ (?<to>\w+)( \{.*\})?(,|$)'}
  x86_64: *x86

  tricore:
    registers:
      - {count: 16, names: "a{i} p{even}", aliases: {sp: 10}}
      - {count: 16, names: "d{i} e{even}"}
    result: a2
    transfers:
      - {text: '^(f?ret|rfe|ji a11)$', is: return}
      - {text: '^(f?calli|jli) ', is: call, indirect: true}
      - {text: '^(f?calla?|jla?) ', is: call}
      - {text: '^ji ', is: jump, indirect: true}
      - {text: '^(j|loop)', is: jump}
    frame_pointers:
      - {text: '^mov\.aa a14, (sp|a10)'}
    writes:
      - {text: '\[(?<to>\+\w+|\w+\+)', updates: true, and_more: true}
      - {text: '^(jl[ai]?|fcall\w?) ', also: a11}
      - {text: '^(jne[di]|loop) (?<to>\w+)'}
      - {text: '^st\.[aw] (?<slot>\[.*),'}
      - {text: '^(j|calli|st\.|ldmst)'}
      - {text: '^(cmp)?swap\S* .*, (?<to>\w+)$'}
      - {text: '^add\S* (?<to>\w+), [^,]+$', updates: true}
      - {text: '^\S+ (?<to>\w+)'}

  sparc64:
    registers:
      - {count: 8, names: "%g{i}"}
      - {count: 8, names: "%o{i}", aliases: {"%sp": 6}}
      - {count: 8, names: "%l{i}"}
      - {count: 8, names: "%i{i}", aliases: {"%fp": 6}}
      - {count: 64, names: "%f{i}"}
    result: "%o0"
    transfers:
      - {text: '^(ret|jmp %[io]7)', is: return}
      - {text: '^call {n}$', is: call}
      - {text: '^call |^jmpl .*%o7$', is: call, indirect: true}
      - {text: '^jmp', is: jump, indirect: true}
      - {bits: 00_x_xxxx_x01_xxxxxx_xxxxxxxx_xxxxxxxx, is: jump}
      - {bits: 00_x_xxxx_x10_xxxxxx_xxxxxxxx_xxxxxxxx, is: jump}
      - {bits: 00_x_xxxx_011_xxxxxx_xxxxxxxx_xxxxxxxx, is: jump}
    tail_call_slots:
      - {text: '^restore|^(mov|or) %g\d, (%g0, )?%o7$|^or %g0, %g\d, %o7$'}
    frame_pointers:
      - {text: '^save'}
    writes:
      - {text: '^call ', also: "%o7"}
      - {text: '^stx \S+, (?<slot>\[.*\])$'}
      - {text: '^(cmp|tst|btst|fcmp\w*|jmp|rett?|flush) '}
      - {text: '^(ldd|f(add|sub|mul|div|sqrt|neg|abs|mov|smul|[six]to)d\w*) .*, (?<to>%\w+)$', pair: true}
      - {text: '^mov\w+ .*, (?<to>%\w+)$', updates: true}
      - {text: ' (?<to>%\w+)$'}

  mips:
    registers:
      - count: 32
        names: "${i}"
        rows:
          - $zero $at $v0 $v1 $a0 $a1 $a2 $a3 $t0 $t1 $t2 $t3 $t4 $t5 $t6 $t7
            $s0 $s1 $s2 $s3 $s4 $s5 $s6 $s7 $t8 $t9 $k0 $k1 $gp $sp $fp $ra
        aliases: {$s8: 30}
      - {count: 32, names: "$f{i}"}
    result: $v0
    harmless:
      # Comparisons of floats that set a condition code other than the first.
      - {bits: 010001_10xxx_xxxxx_xxxxx_xxx_0011_xxxx}
    transfers:
      - {text: '^jr\S* \$ra$', is: return}
      - {text: '^jalr', is: call, indirect: true}
      - {text: '^jr', is: jump, indirect: true}
      - {text: '^(jal|b\w*all? )', is: call}
      - {text: '^(j|b|b(eq|ne|[gl][et]z|c1)\w*) ', is: jump}
    frame_pointers:
      - {text: '^move \$fp, \$sp$'}
    writes:
      - {text: '^(jal\S*|b\w*all?) [^,]*$|^b\w*all? ', also: $ra}
      - {text: '^sw \S+, (?<slot>.*)'}
      - {text: '^(s[bh]|sw[lr]|s[wdu]x?c1|b\w*|jr\S*|t(eq|ne|ge|lt)\w*|mt(hi|lo)|(mult|madd|msub|div)u?|c\.\S+|ctc1|mtc0) '}
      - {text: '^mth?c1 \S+, (?<to>\S+)'}
      - {text: '^(mov[nztf]|ins) (?<to>\$\w+)', updates: true}
      - {text: '^\S+ (?<to>\$\w+)'}

  s390x:
    registers:
      - {count: 16, names: "%r{i}"}
      - {count: 32, names: "%f{i} %v{i}"}
      - {count: 16, names: "%a{i}"}
    result: "%r2"
    transfers:
      - {text: '^b\w*r (\S+, )?%r0$', is: nothing}
      - {text: '^brasl? ', is: call}
      - {text: '^ba[sl]r? ', is: call, indirect: true}
      - {text: '^(j\w*|cl?g?[ri]j\w*|br(cl?|ct\w?|x\w+)) ', is: jump}
      - {text: '^b\w*r (\S+, )?%r14$|^cl?g?[ri]b\w* .*\(%r14\)$', is: return}
      - {text: '^(b\w*|cl?g?[ri]b\w*) ', is: jump, indirect: true}
    frame_pointers:
      - {text: '^lgr %r11, %r15$'}
    writes:
      - {text: '^lm[gyh]? (?<to>\S+, \S+),', range: true}
      - {text: '^(d|dl|dlg|dsgf?|m|ml|mlg|flog)r? (?<to>%r\d+)', pair: true}
      - {text: '^(mvcle?|clcle?|mvst|clst|srst) (?<to>\S+, %r\d+)'}
      - {text: '^(s[lr]d[la]|cds[gy]?) (?<to>%r\d+)', pair: true}
      - {text: '^(c[edx]l?[fg]b?ra?|cl?[fg][edx]b?ra?|cvb\w?|cs[gy]?|cpsdr|cksm|br?as[lr]?|br?(ct|x)\w*) (?<to>%\w+)'}
      - {text: '^stg \S+, (?<slot>.*)'}
      - {text: '^(c|v?st|t[mc]|k[edx]b|b|ex|nop|sfpc)'}
      - {text: '^lt(g|[edx]b)?r (?<to>\S+), (?<same>\S+)$'}
      - {text: '^(a|o|ii|loc)\w* (?<to>%\w+)', updates: true}
      - {text: '^\S+ (?<to>%\w+)'}
