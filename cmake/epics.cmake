# EPICS Base ships no CMake package.
find_path(EPICS_BASE dbd/softIocPVA.dbd HINTS ENV EPICS_BASE PATH_SUFFIXES epics REQUIRED)
find_package(Perl REQUIRED)
set(epics_arch linux-x86_64)

add_library(epics::epics INTERFACE IMPORTED)
target_include_directories(epics::epics INTERFACE
  ${EPICS_BASE}/include ${EPICS_BASE}/include/os/Linux ${EPICS_BASE}/include/compiler/gcc)
target_compile_definitions(epics::epics INTERFACE USE_TYPED_RSET USE_TYPED_DSET)
foreach(name qsrv pvAccessIOC nt pvAccess pvData dbRecStd dbCore ca Com)
  find_library(epics_${name} ${name} HINTS ${EPICS_BASE}/lib/${epics_arch} REQUIRED)
  target_link_libraries(epics::epics INTERFACE ${epics_${name}})
endforeach()

# Writes the function that registers the record types and servers of Base's soft IOC.
function(generate_epics_registrar output function)
  # Without links over pvAccess, whose client listens on every interface.
  file(READ ${EPICS_BASE}/dbd/softIocPVA.dbd definitions)
  string(REPLACE "registrar(installPVAAddLinkHook)" "" definitions "${definitions}")
  file(GENERATE OUTPUT ${output}.dbd CONTENT "${definitions}")
  add_custom_command(DEPENDS ${output}.dbd OUTPUT ${output} VERBATIM
    COMMAND ${PERL_EXECUTABLE} -CSD ${EPICS_BASE}/bin/${epics_arch}/registerRecordDeviceDriver.pl
            -o ${output} ${output}.dbd ${function})
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -w)
endfunction()
