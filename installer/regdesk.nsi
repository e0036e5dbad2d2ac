; The per-user installer. build.py defines VERSION, EDITION, WORK, OUTPUT and, to sign, SIGNER.

!if /FileExists "${NSISDIR}/Stubs/lzma-amd64-unicode"
    Target amd64-unicode
!else
    Target x86-unicode
!endif
!if ${EDITION} == base
    SetCompressor lzma
!else
    SetCompressor zlib ; Several times faster, and only the base edition has to be small.
!endif
!ifdef SIGNER
    !uninstfinalize '"${SIGNER}" "%1"' = 0
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include TextFunc.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\regdesk"
!define FILE_LIST "regdesk-files.txt"
!define UNINSTALLER "regdesk-uninstall.exe"
!define IN_USE 32 ; Windows' own code for a file that another process has open.

Name "regdesk"
OutFile "${OUTPUT}"
BrandingText "regdesk ${VERSION}, ${EDITION} edition"
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off
InstallDir "$LOCALAPPDATA\Programs\regdesk"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "regdesk"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileDescription "regdesk installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "Apache License 2.0"

!define MUI_ICON "${WORK}/regdesk.ico"
!define MUI_UNICON "${WORK}/regdesk.ico"
!define MUI_DIRECTORYPAGE_TEXT_TOP "regdesk will be installed for you alone, and needs no administrator. \
    It replaces any earlier version. Your workspaces stay as they are."
!define MUI_FINISHPAGE_RUN "$INSTDIR\regdesk-window.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your workspaces, backups and settings stay."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program's file cannot be opened for writing. It is never closed by force, since someone may be reviewing.
!macro WaitUntilClosed PROGRAM
    ${DoWhile} ${FileExists} "${PROGRAM}"
        ClearErrors
        FileOpen $0 "${PROGRAM}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "regdesk is running, or its folder is read-only. \
            Close it, then choose Retry." /SD IDCANCEL IDCANCEL`
            SetErrorLevel ${IN_USE}
            Quit
        ${EndIf}
    ${Loop}
!macroend

!macro WaitUntilFree FOLDER
    !insertmacro WaitUntilClosed "${FOLDER}\regdesk.exe"
    !insertmacro WaitUntilClosed "${FOLDER}\regdesk-window.exe"
!macroend

; Only what the list names, and a folder only once it is empty: users may keep a workspace anywhere.
!macro RemoveProgram FOLDER
    ClearErrors
    FileOpen $0 "${FOLDER}\${FILE_LIST}" r
    ${IfNot} ${Errors}
        FileSeek $0 2 ; Past the byte order mark.
        ${Do}
            FileReadUTF16LE $0 $1
            ${TrimNewLines} $1 $1
            ${IfThen} $1 == "" ${|} ${Break} ${|}
            ${If} ${FileExists} "${FOLDER}\$1\*.*"
                RMDir "${FOLDER}\$1"
            ${Else}
                Delete "${FOLDER}\$1"
            ${EndIf}
        ${Loop}
        FileClose $0
        Delete "${FOLDER}\${FILE_LIST}"
        Delete "${FOLDER}\${UNINSTALLER}"
    ${EndIf}
!macroend

Section
    ReadRegStr $R0 HKCU "${ENTRY}" InstallLocation
    ${IfThen} $R0 == "" ${|} StrCpy $R0 $INSTDIR ${|}
    !insertmacro WaitUntilFree $R0
    !insertmacro WaitUntilFree $INSTDIR

    ; Nothing is removed until the new folder has taken a file.
    SetOutPath $INSTDIR
    ClearErrors
    GetTempFileName $0 $INSTDIR
    ${If} ${Errors}
        MessageBox MB_ICONSTOP "You cannot write to $INSTDIR. Choose another folder." /SD IDOK
        SetErrorLevel 5
        Quit
    ${EndIf}
    Delete $0

    SetDetailsPrint textonly
    !insertmacro RemoveProgram $R0
    !insertmacro RemoveProgram $INSTDIR
    File "${WORK}/app/regdesk/${FILE_LIST}" ; First, so that the next try clears up after one that was cut short.
    File /r /x "${FILE_LIST}" "${WORK}/app/regdesk/*"
    WriteUninstaller "$INSTDIR\${UNINSTALLER}"
    RMDir $R0 ; If regdesk has moved, and left it empty.
    SetOutPath $DOCUMENTS ; Where the shortcut starts, so that no export lands among the program's files.
    CreateShortcut "$SMPROGRAMS\regdesk.lnk" "$INSTDIR\regdesk-window.exe"

    WriteRegStr HKCU "${ENTRY}" DisplayName "regdesk (${EDITION} edition)"
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\regdesk-window.exe"
    WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
    WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${ENTRY}" EstimatedSize $0
SectionEnd

Section Uninstall
    !insertmacro WaitUntilFree $INSTDIR
    SetDetailsPrint textonly
    !insertmacro RemoveProgram $INSTDIR
    RMDir $INSTDIR
    Delete "$SMPROGRAMS\regdesk.lnk"
    DeleteRegKey HKCU "${ENTRY}"
SectionEnd
