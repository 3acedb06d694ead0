# What the tracer knows about instructions. src/trace/rules.rs explains the keys.
# A rule matches `text`, a regular expression for the disassembly, and `bits`, the encoding. In each
# list but `errata`, the first rule that matches an instruction is the one that holds.
format: 1

# `{name}` in a regular expression.
words:
  n: '(?:[-+] ?)?(?:0x[0-9a-f]+|[0-9]+)'
  float: '-?[0-9]+\.[0-9]+(?:e[-+][0-9]+)?'
  cc: '(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)'
  undecoded: '^\(not decoded\)'

# How many bytes below the stack pointer a function may use.
red_zones: {x86_64: 128}

# What the chip of a target with this `subset` lacks, and the emulated one has. The plugin looks at
# the first bits of each instruction that runs, traced or not.
subsets:
  Armv6-M:
    # cbz and cbnz; the hints, and `it` beside them; cpsie and cpsid with f.
    - {bits: 1011x0x1_xxxxxxxx, lacks: true}
    - {bits: 10111111_xxxx0000}
    - {bits: 10111111_xxxxxxxx, lacks: true}
    - {bits: 10110110_011x00x1, lacks: true}
    # Of the long ones it has only bl, msr and mrs (but for BASEPRI and FAULTMASK), dsb, dmb, isb and udf.
    - {bits: 11110xxx_xxxxxxxx 11x1xxxx_xxxxxxxx}
    - {bits: 11110011_1xx0xxxx 1000xxxx_0001001x, lacks: true}
    - {bits: 11110011_1xx0xxxx 1000xxxx_00010001, lacks: true}
    - {bits: 11110011_1000xxxx 10001000_xxxxxxxx}
    - {bits: 11110011_11101111 1000xxxx_xxxxxxxx}
    - {bits: 11110011_10111111 10001111_01xxxxxx}
    - {bits: 11110111_1111xxxx 1010xxxx_xxxxxxxx}
    - {bits: 11101xxx_xxxxxxxx, lacks: true}
    - {bits: 1111xxxx_xxxxxxxx, lacks: true}

isas:
  aarch64:
    stack:
      - {text: '^(cmp|cmn|prfu?m) |\b[zp][0-9].*\[sp'}
      - {text: '\[sp, #(?<at>(?<by>{n}))\]!'}
      - {text: '\[sp\], #(?<by>{n})$', at: 0}
      - {text: '\[sp(, #(?<at>{n}))?\]$', at: 0}
      - {text: '^add sp, sp, #(?<by>{n})(, lsl #(?<shift>12))?$'}
      - {text: '^sub sp, sp, #(?<less>{n})(, lsl #(?<shift>12))?$'}
      - {text: '^\S+ w?sp,|\[sp\],|{undecoded}', change: lose}
    branches:
      - {text: '^(b\.{cc}|[ct]bn?z) '}
    jumps:
      - {text: '^(b|bl|b\.\w+|[ct]bn?z|adr) (.*, )?#(?<to>{n})$'}
    accesses:
      # Of a first-fault load only the first element must exist, and of a non-fault load none.
      - {text: '^ldff1', real_bytes: 1}
      - {text: '^ldnf1', real_bytes: 0}
      - {text: '\[sp', align_stack: 16}
    constants:
      - {text: '^(ls[lr]|asr|ror|[su]?bf\w*|tbn?z|ext|ld\w*|st\w*) '}
      - {text: '^movk [wx](?<from>(?<to>\d+)), #(?<value>{n})(, lsl #(?<shift>\d+))?', replaces: 16}
      - {text: '^movz? [wx](?<to>\d+), #(?<value>{n})(, lsl #(?<shift>\d+))?'}
      - {text: '^(add|sub)s? [wx](?<to>\d+), [wx](?<from>\d+), #(?<value>{n})(, lsl #(?<shift>\d+))?', may_step: true}
      - {text: '^cm[pn] [wx](?<from>\d+), #(?<value>{n})(, lsl #(?<shift>\d+))?'}
      - {text: '#(?<float>{float})'}
      - {text: '^[^#]*(ls[lr]|asr|xt.) #'}
      - {text: '^[^\[#]*#(?<value>{n})(, lsl #(?<shift>\d+))?'}

  arm: &arm
    stack:
      - {text: '^(cmp|cmn|tst|teq)'}
      - {text: '^addw?(\.w)? sp, (sp, )?#(?<by>{n})$'}
      - {text: '^subw?(\.w)? sp, (sp, )?#(?<less>{n})$'}
      - {text: '^\S+ sp,\s[^{]|\{.*\bsp\b|^msr', change: lose}
      - {text: '^vpush\S* \{(?<pushed>d.*)\}', each: 8}
      - {text: '^vpop\S* \{(?<popped>d.*)\}', each: 8}
      - {text: '^v?push\S* \{(?<pushed>.*)\}'}
      - {text: '^v?pop\S* \{(?<popped>.*)\}'}
      - {text: '^(ldr|str).*\[sp, #(?<at>(?<by>{n}))\]!'}
      - {text: '^(ldr|str).*\[sp\], #(?<by>{n})$', at: 0}
      - {text: '^v?(ldr|str).*\[sp(, #(?<at>{n}))?\]$', at: 0}
      - {text: '\bsp!|\[sp[^\]]*\][!,]', change: lose}
    branches:
      # The low-overhead loops: `le` without a count, `le` and `letp`, `wlstp`, and `wls`.
      - {mode: 1, bits: 11110000_00101111 1100xxxx_xxxxxxx1, is_branch: false}
      - {mode: 1, bits: 11110000_00xxxxxx 1100xxxx_xxxxxxx1}
      - {mode: 1, bits: 11110000_0100xxxx 1100xxxx_xxxxxxx1}
      - {text: '^((b|bl|bx|blx|tbb|tbh){cc}(\.w)?|cbn?z) '}
      - {text: '^(pop|ldm(ia|ib|da|db)?){cc}(\.w)? .*pc\}|^(ldr|mov|add|sub){cc}(\.w)? pc,'}
    jumps:
      - {text: '^((b|bl|blx){cc}?(\.w)?|cbn?z) (.*, )?#(?<to>{n})$'}
    accesses:
      # MVE: vld2, vld4, vst2 and vst4 by the size of their elements, and then all others.
      - {mode: 1, bits: 11111100_1xxxxxxx xxx11110_0xxxxxxx}
      - {mode: 1, bits: 11111100_1xxxxxxx xxx11110_1xxxxxxx, align_first: 2}
      - {mode: 1, bits: 11111100_1xxxxxxx xxx11111_0xxxxxxx, align_first: 4}
      - {mode: 1, bits: 111x110x_xxxxxxxx xxxx111x_xxxxxxxx, align_each: 4}
      - {text: '^(v?(ldm|stm|push|pop)|ldrd|strd|vldr|vstr)', align_each: 4}
    constants:
      - {text: '^[^#]*(ls[lr]|asr|ror|[su]?bf[xic])|^adr|, pc, #'}
      - {text: '^movt\S* (?<from>(?<to>\w+)), #(?<value>{n})', shift: 16, replaces: 16}
      - {text: '^mov\S* (?<to>\w+), #(?<value>{n})$'}
      - {text: '^mvn\S* (?<to>\w+), #(?<value>{n})$', inverts: true}
      - {text: '^(add|sub|orr)\S* (?<to>\w+), (?<from>\w+), #(?<value>{n})$', may_step: true}
      - {text: '^(add|sub)\S* (?<from>(?<to>\w+)), #(?<value>{n})$', may_step: true}
      - {text: '^cm[pn]\S* (?<from>\w+), #(?<value>{n})$'}
      - {text: '^(?:(?<long>vldr\S* d|ldrd)|v?ldr).*\[pc, #(?<literal>{n})\]'}
      - {text: '#(?<float>{float})'}
      - {text: '^[^\[#]*#(?<value>{n})'}
  thumb: *arm

  riscv32: &riscv
    stack:
      - {text: '^(c\.addi(16sp)? sp|addi sp, sp), (?<by>{n})$'}
      - {text: '^(c\.)?(s[wd](sp)? |f?l[bhwd]u?(sp)? [^s]|f?s[bhwd](sp)? |l[wd] s\d).*, (?<at>{n})\(sp\)$'}
      - {text: '^\S+ sp,', change: lose}
      # What capstone lacks, if it is short or its destination is x2.
      - {text: '{undecoded}', bits: xxxxxxxx_xxxxxxxx, change: lose}
      - {text: '{undecoded}', bits: xxxxxxxx_xxxxxxxx_xxxx_00010_0x1xxxx, change: lose}
    branches:
      - {bits: xxxxxxxx_xxxxxxxx_xxxxxxxx_x1100011}
      - {bits: 11xxxxxx_xxxxxx01}
    jumps:
      - {text: '^(c\.)?(b(eq|ne|lt|ge|gt|le)[uz]?|j|jal) (.*, )?(?<ahead>{n})$'}
    accesses:
      # Of a fault-only-first load, only the first element must exist.
      - {text: '{undecoded}', bits: xxx000x1_0000xxxx_xxxxxxxx_x0000111, real_bytes: 1, align_each: 8}
      - {align_each: 8}
    constants:
      - {text: '^(c\.)?s[lr][la]iw? '}
      - {text: '^(c\.)?lui (?<to>\w+), (?<value>{n})$', shift: 12}
      - {text: '^c\.addiw? (?<from>(?<to>\w+)), (?<value>{n})$', may_step: true}
      - {text: '^(addiw?|xori|ori) (?<to>\w+), (?<from>\w+), (?<value>{n})$', may_step: true}
      - {text: '^(c\.)?li (?<to>\w+), (?<value>{n})$'}
      - {text: ', (?<value>{n})$'}
  riscv64: *riscv

  x86: &x86
    stack:
      - {text: '^(push|pop) (word|[a-d]x|[sd]i|[sb]p|[er]sp)\b|^(push|pop)(f|a\w*)$', change: lose}
      # The operand is read before the stack is written.
      - {text: '^(\w+ )?(push|call) .*\[', words: -1}
      - {text: '^(\w+ )?(push\w*|call)\b(?<pushed>)'}
      - {text: '^(\w+ )?(pop(f[dq])?\b|ret$)(?<popped>)'}
      - {text: '^add [er]sp, (?<by>{n})$'}
      - {text: '^sub [er]sp, (?<less>{n})$'}
      - {text: '^lea [er]sp, \[[er]sp (?<by>{n})\]$'}
      - {text: '^(cmp|test) '}
      - {text: '^\S+ [er]?spl?\b|^(xchg|xadd) .*sp$|^(leave|enter|(\w+ )?ret)|{undecoded}', change: lose}
      - {text: '^v?mov.*\[[er]sp( (?<at>{n}))?\]', at: 0}
    branches:
      - {text: '^(\w+ )?jmp', is_branch: false}
      - {text: '^(bnd )?(j|loop)\w* '}
    jumps:
      - {text: '^(bnd )?(j\w+|loop\w*|call) (?<to>{n})$'}
    accesses:
      - {text: '^rep\w* (movs|stos|lods|cmps|scas)', repeats: true}
      # QEMU reads a whole vector for these. At a guard, x86/overreads.h has it try them again.
      - {text: '^vp?maskmov\w+ [xy]mm', real_bytes: 0, repeats: true}
      - {text: '^(vfn?m\w+ss |punpckl\w+ mm).*\[', real_bytes: 4, repeats: true}
      - {text: '^(vfn?m\w+sd |v?cvtdq2pd xmm).*\[', real_bytes: 8, repeats: true}
      - {text: '^v(cvtdq2pd|ps[lr][la][wdq]|insert.128) ymm.*\[', real_bytes: 16, repeats: true}
      # These take any address, though capstone may show a whole vector.
      - {text: '^(movup|movdqu|lddqu|pcmp.str|movddup|pmov[sz]x|cvtps2pd|u?comis)'}
      - {text: '^vmov(ap|dqa|nt).*ymmword', align_first: 32}
      - {text: '^([^v]|vmov(ap|dqa|nt)).*xmmword', align_first: 16}
    constants:
      - {text: '^(s[ah][lr]|ro[lr]|v?p?shuf|v?ps[lr][la])'}
      - {text: '^lea .*\[\w+ (?<value>{n})\]$', may_step: true}
      - {text: '^(add|sub) .*, (?<value>{n})$', may_step: true}
      - {text: '(, |^push )(?<value>{n})$'}

  x86_64: *x86

  tricore:
    stack:
      - {text: '^call', change: save}
      - {text: '^ret', change: restore}
      - {text: '^fcall', words: -1}
      - {text: '^sub\.a sp, #(?<less>{n})$'}
      - {text: '^add\.a sp, #(?<by>{n})$'}
      - {text: '^lea sp, \[sp\]#(?<by>{n})$'}
      - {text: '^\S+ (sp|[ap]10)\b|\+sp|sp\+|^(fret|lducx|rfe)|{undecoded}', change: lose}
    branches:
      - {text: '^(j(eq|ne[di]?|ge|lt|n?z|[gl][et]z)(\.\w)?|loop) '}
    jumps:
      - {text: '^(j\S*|loopu?|f?call) (.*, )?#(?<to>{n})$'}
    accesses:
      # These touch only the processor's context areas.
      - {text: '^(call|ret|rfe|svlcx|rslcx|bisr|syscall)', real_bytes: 0}
      # The rules of the TC1.6 architecture for memory that is not a peripheral's.
      - {text: '^((ld|st)\.d?a|swap|ldmst|cmpswap)', align_each: 4}
      - {align_each: 2}
    constants:
      - {text: '^(sha?|extr|dextr|insert|add\.a|addsc\.a)\b'}
      - {text: '^movh (?<to>\w+), #(?<value>{n})$', shift: 16}
      - {text: '^addih (?<to>\w+), (?<from>\w+), #(?<value>{n})$', shift: 16}
      - {text: '^(addi?|or) (?<to>\w+), (?<from>\w+), #(?<value>{n})$', may_step: true}
      - {text: '^mov(\.u)? (?<to>\w+), #(?<value>{n})$'}
      - {text: '^[^\[#]*#(?<value>{n})'}
    errata:
      - bits: xxxx_010001_xxxxxxxxxxxxxx_00001001
        fault: "`ld.bu` with pre-increment gives a wrong result"
        before: 8
        try: qemu-10
      - bits: xxxxxxxx_10001100
        fault: "the 16-bit `ld.h` gives a wrong result"
        before: 8
        try: qemu-10
      - bits: xxxx_00000_00_xxxxxxxxxxxxx_01110111
        fault: "`dextr` at position 0 gives a wrong result"
        before: 8
        try: qemu-10
      - bits: xxxxxxxx_100_xxxxxxxxxxxxx_00010111
        fault: "`dextr` with its position in a register gives a wrong result if that is 0"
        before: 8
        try: qemu-10
      - bits: xxxxxxxx_xxxxxxxx_xxxxxxxx_11010111
        fault: "`insert` or `imask` of a constant, with its position in a register, gives a wrong result"
        before: 8
        try: qemu-10
      - bits: xxxx_00010010_xx_01_xxxxxxxx_01001011
        fault: "`ftou` traps"
        before: 9
        try: qemu-10

  sparc64:
    delay_slot: 4
    stack:
      - {text: '^save %sp, (?<by>{n}), %sp$', change: save}
      - {bits: 10_xxxxx_111100_xxx_xxxxxxxx_xxxxxxxx, change: save-and-lose}
      # `restore` and `return`.
      - {bits: 10_xxxxx_111101_xxx_xxxxxxxx_xxxxxxxx, change: restore}
      - {bits: 10_xxxxx_111001_xxx_xxxxxxxx_xxxxxxxx, change: restore}
      - {text: '^add %sp, (?<by>{n}), %sp$'}
      - {text: '^sub %sp, (?<less>{n}), %sp$'}
      - {text: '%sp$', change: lose}
      - {text: '{undecoded}', bits: 1x_01110_x_xxxxxxxx_xxxxxxxx_xxxxxxxx, change: lose}
      - {text: '^(ld|st).*\[%sp(?<at>{n})\]'}
    branches:
      - {bits: 00_x_xxxx_011_xxxxxx_xxxxxxxx_xxxxxxxx}
      # Always and never.
      - {bits: 00_x_x000_xxx_xxxxxx_xxxxxxxx_xxxxxxxx, is_branch: false}
      - {bits: 00_x_xxxx_x01_xxxxxx_xxxxxxxx_xxxxxxxx}
      - {bits: 00_x_xxxx_x10_xxxxxx_xxxxxxxx_xxxxxxxx}
    jumps:
      - {text: '^(f?b\S*|call) (.*, )?(?<to>{n})$'}
    constants:
      - {text: '^(s[lr][la]x?|return|rett) '}
      - {text: '^sethi (?<value>{n}), (?<to>\S+)$', shift: 10}
      - {text: '^(or|add|xor) (?<from>\S+), (?<value>{n}), (?<to>\S+)$', may_step: true}
      - {text: '^[^\[]* (?<value>{n})(,|$)'}

  mips:
    delay_slot: 4
    stack:
      - {text: '^addiu \$sp, \$sp, (?<by>{n})$'}
      - {text: '^\S+ \$sp,|{undecoded}', change: lose}
      - {text: '^[ls](w|[wd]c1) .*, (?<at>{n})?\(\$sp\)$', at: 0}
    branches:
      - {text: '^b(eqz?|nez?|[gl][et]z(al)?|c1[tf]) '}
      - {text: '^b(eqz?|nez?|[gl][et]z(al)?|c1[tf])l ', annuls: true}
    jumps:
      - {text: '^b\w* (.*, )?(?<to>{n})$'}
    accesses:
      # QEMU reads the byte that is addressed, and then the whole word around it.
      - {text: '^lw[lr] ', real_bytes: 1}
    constants:
      - {text: '^(s[lr][la]|rotr|ext|ins) '}
      - {text: '^lui (?<to>\S+), (?<value>{n})$', shift: 16}
      - {text: '^(addiu|ori) (?<to>\S+), (?<from>\S+), (?<value>{n})$', may_step: true}
      - {text: ', (?<value>{n})$'}

  s390x:
    stack:
      # A function restores r15 from memory, so its caller's value is kept across the call.
      - {text: '^(brasl|basr) %r14,', change: save}
      - {text: '^br %r14$', change: restore}
      - {text: '^ag[hf]i %r15, (?<by>{n})$'}
      - {text: '^lay? %r15, (?<by>{n})\(%r15\)$'}
      - {text: '^(st|c)\w* %r15,'}
      - {text: '^\S+ %r15,|^lm|{undecoded}', change: lose}
      - {text: '^(l|lg|ld|le|st|stg|std|ste) \S+, (?<at>{n})\(%r15\)$'}
    branches:
      # With register 0 these never jump.
      - {text: '^b\w*r (\S+, )?%r0$', is_branch: false}
      - {text: '^(j|jg|b)(n?[ohle]|n?(lh|he|le))r? |^(cl?g?[ri][jb]|br?ct|br?x)\w* '}
    jumps:
      - {text: '^(j\w*|brasl?|larl|cl?g?[ri]j\w*|br(ct|x)\w*) (.*, )?(?<to>{n})$'}
    accesses:
      # QEMU translates the target of `ex` as if it stood at the same address.
      - {text: '^ex(rl)? ', repeats: true}
    constants:
      - {text: '^(s[lr][la]\w*|r[inox]sbg\w*) '}
      - {text: '^ag?[hf]ik? .*, (?<value>{n})$', may_step: true}
      - {text: '^(llihf|iihf) (?<to>\S+), (?<value>{n})$', shift: 32}
      - {text: '^llilh (?<to>\S+), (?<value>{n})$', shift: 16}
      - {text: '^(oilf|iilf|oill) (?<from>(?<to>\S+)), (?<value>{n})$'}
      - {text: '^\S+ \S+, (?<value>{n})(,|$)'}
